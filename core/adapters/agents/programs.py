"""Starting and reading agent programs: the command of a launch, its state, and what it has used."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from functools import partial

import msgspec

from paneward.core.adapters.agents import command_lines
from paneward.core.adapters.agents.gemini import GeminiTranscript
from paneward.core.adapters.agents.inheritance import inherited
from paneward.core.adapters.agents.launch_setup import LaunchSetup
from paneward.core.adapters.agents.opencode import OpencodeTranscript, Origin
from paneward.core.adapters.agents.permissions import Outputs
from paneward.core.adapters.agents.profiles import profile, program_name, screen_rules
from paneward.core.adapters.agents.records import Records
from paneward.core.adapters.agents.screens import read_screen
from paneward.core.adapters.agents.sessions import LAST_SESSION, OF_LAUNCH, new_session, open_session
from paneward.core.adapters.agents.state import HookEvent, combine
from paneward.core.adapters.agents.troubles import status_after_error
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_end, write_atomically
from paneward.core.adapters.system.threads import in_thread
from paneward.core.config import AgentConfig
from paneward.core.model.assignment import Assignment
from paneward.core.model.jobs import Launch
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.outcomes import Program
from paneward.core.model.usage import UsageReport
from paneward.core.parsing.reset_times import reset_time

LIMIT_LAG = 600.0
"""A limit's message is taken to be at most this much younger than the last change that was seen on the screen."""


class AgentPrograms:
    def __init__(self, area: Area, env: Mapping[str, str]) -> None:
        self.area = area
        self.env = inherited(env)
        self.files = LaunchFiles(area)
        self.folder = self.files.folder
        self.records = Records(area, self.env)

    def environment(self, issue: Assignment | None) -> dict[str, str]:
        """The environment of agents, hooks and checks."""
        area = self.area
        env = {**self.env, "PANEWARD_ROOT": str(area.root), "ORCH_BASE": str(area.orchestrate), "AREA": area.name}
        if issue:
            env |= {
                "PANEWARD_ISSUE": issue.id,
                "PANEWARD_TITLE": issue.title,
                "PANEWARD_ATTEMPT": str(issue.tries.attempt),
                "PANEWARD_PROMPT_FILE": str(area.prompt_file(issue.id)),
                **Outputs.of(area, issue.id).variables(),
                "ISSUE": issue.id,
            }
        return env

    def session_for(self, agent: str, issue: Assignment, job: Launch) -> tuple[str, bool]:
        """The session of this launch, and whether it continues an earlier one."""
        program, issue = profile(self.area, agent), self._with_session(issue)
        session, words = issue.session.id, command_lines.resume_words(program, issue) if job.resumes else ()
        if (
            session
            and words
            and ("{next_chat}" not in words or GeminiTranscript(session, self.env, self.folder).find())
        ):
            return session, True
        return new_session(program, job.token), False

    def _with_session(self, issue: Assignment) -> Assignment:
        if issue.session.id and issue.session.id.startswith(OF_LAUNCH):
            noted = read_end(self.folder / f"{issue.session.id.removeprefix(OF_LAUNCH)}.session", 100)
            return issue.with_session(id=noted or LAST_SESSION)
        return issue

    def exit_is_signal(self, agent: str) -> bool:
        return profile(self.area, agent).exit_is_signal

    async def program(
        self, agent: str, issue: Assignment, job: Launch, prompt: str, env: Mapping[str, str], settings: AgentConfig
    ) -> Program:
        """Prepare a launch's command. With no model in `settings`, the program chooses by itself."""
        model = settings.model
        area, program, issue = self.area, profile(self.area, agent), self._with_session(issue)
        session, resumed = self.session_for(agent, issue, job)
        words = command_lines.model_words(
            command_lines.resume_words(program, issue) if resumed else program.start, model
        )
        if "{next_chat}" in words:
            prompt = await in_thread(partial(GeminiTranscript(session, self.env, self.folder).with_history, prompt))
        cwd, args = issue.checkout.path or str(area.folder), settings.args
        setup = LaunchSetup(
            area, self.env, issue.id, job.token, session, command_lines.with_model(program, args, model)
        )
        argv, defaults = setup.prepare(program, words, prompt, model)
        if resumed:
            self.files.path(job.token, ".resumed").touch()
        if not settings.command:
            setup.note_origin(program, prompt, cwd)
        if not self.files.path(job.token).exists():  # Else the file is this launch's own.
            self.records.usage_file(issue.id).begin(job.token, resumed=resumed)
        chosen = {"PANEWARD_MODEL": model} if model else {}
        return Program(tuple(argv), cwd, {**defaults, **self.environment(issue), **settings.env, **chosen, **env})

    async def read(self, agent: str, token: str, screen: str, title: str, now: float, calm_at: float) -> AgentStatus:
        """The agent's state. A limit's "resets 4pm" is the first 4pm after `calm_at`, the screen's last change."""
        agent = program_name(self.area, agent)
        record, code = (read_end(self.files.path(token, suffix), 10_000) for suffix in (".hook", ".exit"))
        hook = msgspec.json.decode(record, type=HookEvent) if record else None
        resumed = bool(code) and self.files.path(token, ".resumed").exists()
        shown = read_screen(screen, title, screen_rules(agent, screen), int(code) if code else None, resumed=resumed)
        status = combine(hook, shown, now)
        session = (hook and hook.session) or await self.note_session(token) or status.session
        has_stopped = not status.failed and (code or status.state is AgentState.IDLE)
        if has_stopped and (error := await self.records.error(agent, session, token)):
            status = status_after_error(error).but(mark=status.mark)
        status = status.but(session=session)
        if status.state is not AgentState.LIMITED:
            return status
        said_at = hook.at if hook and hook.event == "StopFailure" else min(now, calm_at + LIMIT_LAG)
        return status.but(resets_at=await in_thread(lambda: reset_time(status.text, said_at, _local_zone())))

    async def note_session(self, token: str) -> str | None:
        """Fill in the launch's empty session note. The note outlives the launch, which may end before it is read."""
        note = self.files.path(token, ".session")
        if (
            note.exists()
            and not read_end(note, 100)
            and (session := await in_thread(partial(self._find_session, token)))
        ):
            write_atomically(note, session.encode())
        return read_end(note, 100) or None

    def _find_session(self, token: str) -> str | None:
        if origin := read_end(self.files.path(token, ".origin"), 10_000):
            return OpencodeTranscript("", self.env, self.folder).session_of(msgspec.json.decode(origin, type=Origin))
        pid = self.files.wrapper_pid(token)
        return open_session(pid) if pid else None

    async def _with_found_session(self, work: Assignment) -> Assignment:
        """The work with its session's id, which is looked up now, since an agent can signal before it is read."""
        if work.session.id and work.session.id.startswith(OF_LAUNCH):
            await self.note_session(work.session.id.removeprefix(OF_LAUNCH))
        return self._with_session(work)

    async def usage(self, agent: str, work: Assignment) -> UsageReport | None:
        """What its present session has used, or None while nothing is known. Only what is new is read."""
        return await self.records.usage(program_name(self.area, agent), await self._with_found_session(work))

    async def last_message(self, agent: str, work: Assignment) -> str:
        """The last words of its model in the present session, or "" if its records do not give them."""
        return await self.records.last_message(program_name(self.area, agent), await self._with_found_session(work))


def _local_zone() -> tzinfo:
    zone = datetime.now().astimezone().tzinfo
    assert zone
    return zone
