"""A launch's files and processes: its command, its claim, its hooks' record and its exit status."""

import contextlib
import json
import re
import shlex
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

import msgspec

from paneward.core.adapters import processes
from paneward.core.adapters.agents.profiles import CUSTOM, Profile, built_in, profile
from paneward.core.adapters.agents.screens import NO_SESSION, read_screen
from paneward.core.adapters.agents.state import HookEvent, combine
from paneward.core.adapters.daemon import in_thread
from paneward.core.adapters.files import read_end, write_atomically
from paneward.core.adapters.workspace import Area
from paneward.core.model.issue import Issue, Role
from paneward.core.model.jobs import Launch
from paneward.core.model.observation import AgentState, Reading
from paneward.core.rules.prompts import fill
from paneward.core.rules.reset_times import reset_time

WRAPPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("wrapper.py")))
LAST_SESSION = "last"
"""A session whose id is not known."""
LONGEST_ARGUMENT = 100_000
"""Linux refuses an argument of 128 KB."""
CLAUDE_EVENTS = ("UserPromptSubmit", "PostToolUse", "PermissionRequest", "Stop", "StopFailure")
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
        program = profile(self.area, agent)
        if job.resumes and issue.session and issue.session != NO_SESSION and _resume_command(program, issue):
            return issue.session, True
        is_preset = program.presets_session
        return (
            str(uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_OID, job.token).bytes, version=4))
            if is_preset
            else LAST_SESSION
        ), False

    async def is_claimed(self, token: str) -> bool:
        return (self.folder / token).exists()

    async def command(self, agent: str, issue: Issue, job: Launch, prompt: str, env: Mapping[str, str]) -> list[str]:
        program, prompt_file = profile(self.area, agent), self.area.prompt_file(issue.id)
        session, resumed = self.session_for(agent, issue, job)
        write_atomically(prompt_file, prompt.encode())
        if len(prompt.encode()) > LONGEST_ARGUMENT:
            prompt = f"Your instructions are in {prompt_file}. Read all of that file, and follow it."
        prompt = f" {prompt}" if prompt.startswith("-") else prompt
        words = _resume_command(program, issue) if resumed else program.start
        hook = [*WRAPPER, "hook", str(self.folder / f"{job.token}.hook")]
        fields = {"prompt": prompt, "prompt_file": str(prompt_file), "session": session}
        fields |= {"signals": str(self.area.signals), "notify": json.dumps(hook, ensure_ascii=False)}
        if "{settings}" in words:
            fields["settings"] = self._claude_settings(issue, job.token, hook)
        if "notify={notify}" in words:
            write_atomically(self.folder / f"{job.token}.opening", prompt.strip()[:40].encode())
        named = self.area.config.agent.name
        args_are_its = agent == named if named else issue.role is not Role.REVIEW
        args = self.area.config.agent.args if args_are_its else ()
        argv = [part for word in words for part in (args if word == "{args}" else [fill(word, fields)])]
        env = {**self.issue_env(issue), **env, processes.MARK: job.token}
        return wrapped(self.folder / job.token, argv, Path(issue.worktree or self.area.folder), env)

    def _claude_settings(self, issue: Issue, token: str, hook: list[str]) -> str:
        """Laid over the user's settings for this one process. It allows one thing: writing the signal file."""
        signal_file = self.area.signal_file(issue.id)
        entry = [{"hooks": [{"type": "command", "command": shlex.join(hook)}]}]
        literal = re.sub(r"([\\*?\[\]])", r"\\\1", str(signal_file))
        settings = {"hooks": dict.fromkeys(CLAUDE_EVENTS, entry), "permissions": {"allow": [f"Edit(/{literal})"]}}
        path = self.folder / f"{token}.settings.json"
        write_atomically(path, json.dumps(settings).encode())
        return str(path)

    async def exit_code(self, token: str) -> int | None:
        text = read_end(self.folder / f"{token}.exit", 10)
        return int(text) if text else None

    async def read(self, agent: str, token: str, screen: str, title: str, now: float, calm_at: float) -> Reading:
        """`calm_at` is when the screen last changed. A limit's "resets 4pm" is the first 4pm after that."""
        if agent == CUSTOM:  # It may be a script round one of the known programs.
            rules = next((p.screen for p in built_in().values() if p.screen and re.search(p.screen.own, screen)), None)
        else:
            rules = profile(self.area, agent).screen
        record = read_end(self.folder / f"{token}.hook", 10_000) if agent != CUSTOM else ""
        hook = msgspec.json.decode(record, type=HookEvent) if record else None
        reading = combine(hook, read_screen(screen, title, rules), now)
        if reading.state is not AgentState.LIMITED:
            return reading
        said_at = hook.at if hook and hook.event == "StopFailure" else min(now, calm_at + 600)
        return reading.but(resets_at=await in_thread(lambda: reset_time(reading.text, said_at, _local_zone())))

    async def is_running(self, token: str) -> bool:
        """Whether its wrapper lives, for when tmux cannot say."""
        pid = read_end(self.folder / token, 20)
        return pid.isdecimal() and processes.was_given(int(pid), str(self.folder / token))

    async def call_off(self, token: str) -> None:
        """Claim it, so that a window which opens late finds it taken."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / token).touch()

    async def end(self, token: str, pid: int | None) -> None:
        await in_thread(lambda: processes.end(token, pid))
        if token:
            _spec_file(token).unlink(missing_ok=True)
            for suffix in (".exit", ".hook", ".opening", ".settings.json"):
                with contextlib.suppress(FileNotFoundError):
                    (self.folder / f"{token}{suffix}").unlink()


def _resume_command(program: Profile, issue: Issue) -> tuple[str, ...]:
    if issue.session != LAST_SESSION or not program.resume_last:
        return program.resume
    return program.resume_last if issue.worktree else ()  # In a shared folder, the last session may be another's.


def _local_zone() -> tzinfo:
    zone = datetime.now().astimezone().tzinfo
    assert zone
    return zone
