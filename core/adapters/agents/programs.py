"""Starting and reading agent programs: the command of a launch, its state, and what it has used."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from functools import partial

import msgspec

from paneward.core.adapters.agents import command_lines
from paneward.core.adapters.agents.adapter import adapter_for
from paneward.core.adapters.agents.inheritance import inherited
from paneward.core.adapters.agents.launch_setup import LaunchSetup, Placeholders
from paneward.core.adapters.agents.outputs import Outputs
from paneward.core.adapters.agents.profiles import Profile, built_in, profile, program_name, screen_rules
from paneward.core.adapters.agents.records import Records
from paneward.core.adapters.agents.screens import read_screen
from paneward.core.adapters.agents.sessions import LAST_SESSION, OF_LAUNCH, OPENING, Origin, is_named, new_session
from paneward.core.adapters.agents.state import HookEvent, combine
from paneward.core.adapters.agents.troubles import status_after_error
from paneward.core.adapters.storage.launch_files import LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_end, write_atomically
from paneward.core.adapters.system.threads import in_thread
from paneward.core.config import CUSTOM_AGENT, AgentConfig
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
        session = issue.session.id
        if session and job.resumes and command_lines.resume_words(program, issue):
            transcript = self.records.new_transcript(program_name(self.area, agent), session)
            if transcript is None or transcript.can_resume():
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
        name, cwd = program_name(area, agent), issue.checkout.path or str(area.folder)
        if resumed and (transcript := self.records.new_transcript(name, session)):
            prompt = await in_thread(partial(transcript.resuming_prompt, prompt))
        write_atomically(area.prompt_file(issue.id), prompt.encode())
        self.folder.mkdir(parents=True, exist_ok=True)
        args = command_lines.with_model(program, settings.args, model)
        launch = LaunchSetup(area, issue.id, job.token, session, args, prompt)
        values: Placeholders = {"prompt": launch.prompt, "prompt_file": str(area.prompt_file(issue.id))}
        values |= {"session": session, "model": model or "", "args": args}
        for each in _lenders(words, values) if name == CUSTOM_AGENT else [name]:
            files = built_in()[each].session_files
            values |= {key: str(self.files.path(session, suffix)) for key, suffix in files.items()}
            values |= adapter_for(each, self.env).placeholders(launch)
        argv = command_lines.expand(words, values)
        defaults = dict(zip(program.env, command_lines.expand(list(program.env.values()), values), strict=True))
        if resumed:
            self.files.path(job.token, ".resumed").touch()
        if name != CUSTOM_AGENT:
            await self._note_origin(name, program, launch, cwd)
        if not self.files.path(job.token).exists():  # Else the file is this launch's own.
            self.records.usage_file(issue.id).begin(job.token, resumed=resumed)
        chosen = {"PANEWARD_MODEL": model} if model else {}
        return Program(tuple(argv), cwd, {**defaults, **self.environment(issue), **settings.env, **chosen, **env})

    async def _note_origin(self, name: str, program: Profile, launch: LaunchSetup, cwd: str) -> None:
        """Leave the note of its session: empty if the id has yet to be found, and none if its hooks will tell it."""
        note = self.files.path(launch.token, ".session")
        if note.exists() or (program.presets_session and program.events):
            return
        if is_named(launch.session):
            write_atomically(note, launch.session.encode())
        elif program.names_session:
            origin = Origin(os.path.realpath(cwd), time.time(), launch.prompt.strip()[:OPENING], name)
            earlier = await in_thread(partial(adapter_for(name, self.env).sessions, origin))
            write_atomically(note.with_suffix(".origin"), msgspec.json.encode(origin.but(earlier=tuple(earlier))))
            write_atomically(note, b"")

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
        said_at = hook.at if hook and hook.meaning == "fails" else min(now, calm_at + LIMIT_LAG)
        return status.but(resets_at=await in_thread(lambda: reset_time(status.text, said_at, _local_zone())))

    async def note_session(self, token: str) -> str | None:
        """Fill in the launch's empty session note. The note outlives the launch, which may end before it is read."""
        note = self.files.path(token, ".session")
        if not note.exists():
            return None
        if not read_end(note, 100) and (session := await in_thread(partial(self._find_session, token))):
            write_atomically(note, session.encode())
        return read_end(note, 100) or None

    def _find_session(self, token: str) -> str | None:
        if not (text := read_end(self.files.path(token, ".origin"), 100_000)):
            return None
        origin = msgspec.json.decode(text, type=Origin)
        names = [origin.program] if origin.program else built_in()
        found = (session for name in names for session in adapter_for(name, self.env).sessions(origin))
        return next((session for session in found if session not in origin.earlier), None)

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


def _lenders(command: Sequence[str], known: Placeholders) -> list[str]:
    """The programs whose own placeholders a custom command uses."""
    wanted = set(re.findall(r"\{(\w+)\}", " ".join(command))) - known.keys()
    return [name for name, each in built_in().items() if any(f"{{{key}}}" in " ".join(each.start) for key in wanted)]


def _local_zone() -> tzinfo:
    zone = datetime.now().astimezone().tzinfo
    assert zone
    return zone
