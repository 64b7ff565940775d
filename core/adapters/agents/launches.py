"""A launch's files and processes: its command, its claim, its hooks' record and its exit status."""

import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

import msgspec

from paneward.core.adapters import processes
from paneward.core.adapters.agents import command_lines
from paneward.core.adapters.agents.profiles import profile, screen_rules
from paneward.core.adapters.agents.screens import read_screen
from paneward.core.adapters.agents.sessions import LAST_SESSION, OF_LAUNCH, new_session, open_session
from paneward.core.adapters.agents.state import HookEvent, combine
from paneward.core.adapters.files import read_end, write_atomically
from paneward.core.adapters.threads import in_thread
from paneward.core.adapters.workspace import Area
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Launch
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.parsing.reset_times import reset_time

WRAPPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("wrapper.py")))
LIMIT_LAG = 600.0
"""A limit's message is taken to be at most this much younger than the last change that was seen on the screen."""
_RECORDS = (".exit", ".hook", ".opening", ".settings.json")
# Those of paneward's own terminal, and one that makes Claude Code believe that it runs inside itself.
_NOT_INHERITED = ("TMUX", "TMUX_PANE", "COLUMNS", "LINES", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", processes.MARK)


def wrapped(claim: Path, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
    """The command for a new window. The rest goes by a file: a window has the server's environment, not ours."""
    claim.parent.mkdir(parents=True, exist_ok=True)
    spec = {"argv": argv, "cwd": str(cwd), "env": dict(env)}
    write_atomically(_spec_file(claim.name), json.dumps(spec).encode())
    return [*WRAPPER, "launch", str(claim), str(_spec_file(claim.name))]


def _spec_file(token: str) -> Path:
    return Path(tempfile.gettempdir()) / f"paneward-{token}.json"


class Launches:
    def __init__(self, area: Area, env: Mapping[str, str]) -> None:
        self.area = area
        self.env = {name: value for name, value in env.items() if name not in _NOT_INHERITED}
        self.folder = area.home / "launches"

    def issue_env(self, issue: Issue | None) -> dict[str, str]:
        """For agents, hooks and checks."""
        area = self.area
        env = {**self.env, "PANEWARD_ROOT": str(area.root), "ORCH_BASE": str(area.orchestrate), "AREA": area.name}
        if issue:
            env |= {
                "PANEWARD_ISSUE": issue.id,
                "PANEWARD_TITLE": issue.title,
                "PANEWARD_ATTEMPT": str(issue.attempt),
                "PANEWARD_PROMPT_FILE": str(area.prompt_file(issue.id)),
                "PANEWARD_SIGNAL_FILE": str(area.signal_file(issue.id)),
                "ISSUE": issue.id,
            }
        return env

    def session_for(self, agent: str, issue: Issue, job: Launch) -> tuple[str, bool]:
        """The session of this launch, and whether it continues an earlier one."""
        program, issue = profile(self.area, agent), self._with_session(issue)
        if job.resumes and issue.session and command_lines.resume_words(program, issue):
            return issue.session, True
        return new_session(program, job.token), False

    def _with_session(self, issue: Issue) -> Issue:
        if issue.session and issue.session.startswith(OF_LAUNCH):
            noted = read_end(self.folder / f"{issue.session.removeprefix(OF_LAUNCH)}.session", 100)
            return issue.but(session=noted or LAST_SESSION)
        return issue

    async def is_claimed(self, token: str) -> bool:
        return (self.folder / token).exists()

    async def command(self, agent: str, issue: Issue, job: Launch, prompt: str, env: Mapping[str, str]) -> list[str]:
        area, program, issue = self.area, profile(self.area, agent), self._with_session(issue)
        session, resumed = self.session_for(agent, issue, job)
        words = command_lines.resume_words(program, issue) if resumed else program.start
        prompt_file, settings = area.prompt_file(issue.id), self.folder / f"{job.token}.settings.json"
        argument = command_lines.as_argument(prompt, prompt_file)
        hook = [*WRAPPER, "hook", str(self.folder / f"{job.token}.hook")]
        args = command_lines.args_for(area, agent, issue)
        lists: dict[str, Sequence[str]] = {"{args}": args}
        write_atomically(prompt_file, prompt.encode())
        if "{settings}" in words:
            write_atomically(settings, command_lines.claude_settings(area.signal_file(issue.id), hook))
        if "notify={notify}" in words:
            write_atomically(self.folder / f"{job.token}.opening", argument.strip()[:40].encode())
        if program.session_file:
            write_atomically(self.folder / f"{job.token}.session", b"")
        if "{writable}" in words:
            lists["{writable}"] = command_lines.codex_writable(area, args, self.env)
        fields = {"prompt": argument, "prompt_file": str(prompt_file), "session": session}
        fields |= {"settings": str(settings), "notify": command_lines.as_toml(hook)}
        env = {**program.env, **self.issue_env(issue), **env, processes.MARK: job.token}
        argv = command_lines.expand(words, fields, lists)
        return wrapped(self.folder / job.token, argv, Path(issue.worktree or area.folder), env)

    async def exit_code(self, token: str) -> int | None:
        text = read_end(self.folder / f"{token}.exit", 10)
        return int(text) if text else None

    async def read(self, agent: str, token: str, screen: str, title: str, now: float, calm_at: float) -> AgentStatus:
        """`calm_at` is when the screen last changed. A limit's "resets 4pm" is the first 4pm after that."""
        record = read_end(self.folder / f"{token}.hook", 10_000)
        hook = msgspec.json.decode(record, type=HookEvent) if record else None
        reading = combine(hook, read_screen(screen, title, screen_rules(agent, screen)), now)
        reading = reading.but(session=(hook and hook.session) or await self._note_session(token) or reading.session)
        if reading.state is not AgentState.LIMITED:
            return reading
        said_at = hook.at if hook and hook.event == "StopFailure" else min(now, calm_at + LIMIT_LAG)
        return reading.but(resets_at=await in_thread(lambda: reset_time(reading.text, said_at, _local_zone())))

    async def _note_session(self, token: str) -> str | None:
        """An empty note asks to be filled in. It outlives the launch, which may end before it is ever read."""
        note = self.folder / f"{token}.session"
        pid = self._wrapper(token) if note.exists() and not read_end(note, 100) else None
        if pid and (session := await in_thread(partial(open_session, pid))):
            write_atomically(note, session.encode())
        return read_end(note, 100) or None

    def _wrapper(self, token: str) -> int | None:
        pid = read_end(self.folder / token, 20) if token else ""
        return int(pid) if pid.isdecimal() and processes.was_given(int(pid), str(self.folder / token)) else None

    async def is_running(self, token: str) -> bool:
        """Whether its wrapper lives, for when tmux cannot say."""
        return self._wrapper(token) is not None

    async def call_off(self, token: str) -> None:
        """Claim it, so that a window which opens late finds it taken."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / token).touch()

    async def end(self, token: str, pid: int | None) -> None:
        await self._note_session(token)
        await in_thread(lambda: processes.end(token, pid))
        if token:
            _spec_file(token).unlink(missing_ok=True)
            for suffix in _RECORDS:
                (self.folder / f"{token}{suffix}").unlink(missing_ok=True)


def _local_zone() -> tzinfo:
    zone = datetime.now().astimezone().tzinfo
    assert zone
    return zone
