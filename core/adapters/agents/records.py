"""What agents have recorded of their sessions, kept up to date at little cost."""

from collections.abc import Mapping
from functools import lru_cache

import msgspec

from paneward.core.adapters.agents.adapter import adapter_for
from paneward.core.adapters.agents.outputs import Outputs
from paneward.core.adapters.agents.sessions import is_named
from paneward.core.adapters.agents.transcripts import Transcript
from paneward.core.adapters.agents.usage_file import UsageFile
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.config import BUILT_IN_AGENTS
from paneward.core.model.assignment import Assignment
from paneward.core.model.text import one_line, plain, redact
from paneward.core.model.usage import Usage, UsageReport

REMEMBERED = 512
"""Sessions. One that has been forgotten is read from its start again."""
LONGEST_MESSAGE = 64 * 1024


class Records:
    def __init__(self, area: Area, env: Mapping[str, str]) -> None:
        self.area = area
        self.env = env
        self.usage_file = lru_cache(REMEMBERED)(self._usage_file)
        self._transcript = lru_cache(REMEMBERED)(self.new_transcript)

    def _usage_file(self, issue_id: str) -> UsageFile:
        return UsageFile(Outputs.of(self.area, issue_id).usage, self.area.issue_folder(issue_id) / "usage.json")

    def new_transcript(self, agent: str, session: str | None) -> Transcript | None:
        """None for a program that keeps no record, and for a session with no id."""
        kind = adapter_for(agent, self.env).TRANSCRIPT
        return kind(session, self.env, LaunchFiles(self.area).folder) if kind and is_named(session) else None

    async def _current(self, agent: str, session: str | None) -> Transcript | None:
        transcript = self._transcript(agent, session)
        if transcript and transcript.is_stale():
            await in_thread(transcript.refresh)
        return transcript

    async def usage(self, agent: str, work: Assignment) -> UsageReport | None:
        transcript = await self._current(agent, work.session.id)
        if work.session.id is None or (agent in BUILT_IN_AGENTS and transcript is None):
            return None  # Its key is not known yet, and under two keys it would count twice.
        file = self.usage_file(work.id)
        told = {name: figure for name, figure in msgspec.structs.asdict(file.total()).items() if figure is not None}
        total = msgspec.structs.replace(transcript.total if transcript else Usage(), **told)
        if total == Usage():
            return None
        if transcript:
            return UsageReport(f"{agent}:{transcript.session}", total, transcript.allowance)
        return UsageReport(f"{agent}:{file.saved.session}", total)

    async def error(self, agent: str, session: str | None, token: str) -> str:
        """The error that ended the launch's last turn, for programs whose screens do not tell it for sure."""
        transcript, claim = self._transcript(agent, session), LaunchFiles(self.area).path(token)
        if transcript is None or not transcript.RECORDS_ERRORS:
            return ""
        return one_line(redact(await in_thread(lambda: transcript.error(since=claim.stat().st_mtime))))

    async def last_message(self, agent: str, work: Assignment) -> str:
        transcript = await self._current(agent, work.session.id)
        return redact(plain(transcript.last_message))[:LONGEST_MESSAGE] if transcript else ""
