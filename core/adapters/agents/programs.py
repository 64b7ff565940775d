"""Starting and status agent programs: the command of a launch, and its state from hooks and screen."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from functools import partial

import msgspec

from paneward.core.adapters import processes
from paneward.core.adapters.agents import command_lines
from paneward.core.adapters.agents.profiles import profile, screen_rules
from paneward.core.adapters.agents.screens import read_screen
from paneward.core.adapters.agents.sessions import LAST_SESSION, OF_LAUNCH, new_session, open_session
from paneward.core.adapters.agents.state import HookEvent, combine
from paneward.core.adapters.files import read_end, write_atomically
from paneward.core.adapters.launch_files import WRAPPER, LaunchFiles
from paneward.core.adapters.threads import in_thread
from paneward.core.adapters.workspace import Area
from paneward.core.model.assignment import Assignment
from paneward.core.model.jobs import Launch
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.outcomes import Program
from paneward.core.parsing.reset_times import reset_time

LIMIT_LAG = 600.0
"""A limit's message is taken to be at most this much younger than the last change that was seen on the screen."""
# Those of paneward's own terminal, and one that makes Claude Code believe that it runs inside itself.
_NOT_INHERITED = ("TMUX", "TMUX_PANE", "COLUMNS", "LINES", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", processes.MARK)


class AgentPrograms:
    def __init__(self, area: Area, env: Mapping[str, str]) -> None:
        self.area = area
        self.env = {name: value for name, value in env.items() if name not in _NOT_INHERITED}
        self.files = LaunchFiles(area)
        self.folder = self.files.folder

    def environment(self, issue: Assignment | None) -> dict[str, str]:
        """For agents, hooks and checks."""
        area = self.area
        env = {**self.env, "PANEWARD_ROOT": str(area.root), "ORCH_BASE": str(area.orchestrate), "AREA": area.name}
        if issue:
            env |= {
                "PANEWARD_ISSUE": issue.id,
                "PANEWARD_TITLE": issue.title,
                "PANEWARD_ATTEMPT": str(issue.tries.attempt),
                "PANEWARD_PROMPT_FILE": str(area.prompt_file(issue.id)),
                "PANEWARD_SIGNAL_FILE": str(area.signal_file(issue.id)),
                "ISSUE": issue.id,
            }
        return env

    def session_for(self, agent: str, issue: Assignment, job: Launch) -> tuple[str, bool]:
        """The session of this launch, and whether it continues an earlier one."""
        program, issue = profile(self.area, agent), self._with_session(issue)
        if job.resumes and issue.session.id and command_lines.resume_words(program, issue):
            return issue.session.id, True
        return new_session(program, job.token), False

    def _with_session(self, issue: Assignment) -> Assignment:
        if issue.session.id and issue.session.id.startswith(OF_LAUNCH):
            noted = read_end(self.folder / f"{issue.session.id.removeprefix(OF_LAUNCH)}.session", 100)
            return issue.with_session(id=noted or LAST_SESSION)
        return issue

    def exit_is_signal(self, agent: str) -> bool:
        return profile(self.area, agent).exit_is_signal

    async def program(self, agent: str, issue: Assignment, job: Launch, prompt: str, env: Mapping[str, str]) -> Program:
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
        env = {**program.env, **self.environment(issue), **env}
        argv = command_lines.expand(words, fields, lists)
        return Program(tuple(argv), issue.checkout.path or str(area.folder), env)

    async def read(self, agent: str, token: str, screen: str, title: str, now: float, calm_at: float) -> AgentStatus:
        """The agent's state. A limit's "resets 4pm" is the first 4pm after `calm_at`, the screen's last change."""
        record = read_end(self.folder / f"{token}.hook", 10_000)
        hook = msgspec.json.decode(record, type=HookEvent) if record else None
        status = combine(hook, read_screen(screen, title, screen_rules(agent, screen)), now)
        status = status.but(session=(hook and hook.session) or await self.note_session(token) or status.session)
        if status.state is not AgentState.LIMITED:
            return status
        said_at = hook.at if hook and hook.event == "StopFailure" else min(now, calm_at + LIMIT_LAG)
        return status.but(resets_at=await in_thread(lambda: reset_time(status.text, said_at, _local_zone())))

    async def note_session(self, token: str) -> str | None:
        """Fill in the launch's empty session note. The note outlives the launch, which may end before it is read."""
        note = self.folder / f"{token}.session"
        pid = self.files.wrapper_pid(token) if note.exists() and not read_end(note, 100) else None
        if pid and (session := await in_thread(partial(open_session, pid))):
            write_atomically(note, session.encode())
        return read_end(note, 100) or None


def _local_zone() -> tzinfo:
    zone = datetime.now().astimezone().tzinfo
    assert zone
    return zone
