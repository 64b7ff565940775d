"""Runs in an agent's window, and as its hook. A script on the standard library alone, so that it starts fast.

wrapper.py launch CLAIM SPEC    claim the launch, run the agent, record its exit status
wrapper.py enter PROGRAM...     become the agent, inside the sandbox
wrapper.py hook FILE [JSON]     record the agent's latest event
wrapper.py permit COMMANDS FILE...    allow the agent's request if it matches COMMANDS or writes one of the files
"""

import json
import os
import signal
import stat
import sys
import time

FROM_THE_PANE = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")
CANNOT_START = 127
KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
RELAY_EVERY = 0.05
"""Seconds. It polls, since a container's virtual machine sends no file events."""
MOST_RELAYED = 16 * 1024 * 1024


def launch(claim: str, spec_file: str) -> int:
    try:
        with open(claim, "x", encoding="utf-8") as file:
            file.write(str(os.getpid()))
    except FileExistsError:
        # Another window has this launch, or it was called off. This one has nothing to show.
        os.execvp("tmux", ["tmux", "kill-pane", "-t", os.environ["TMUX_PANE"]])
    with open(spec_file, encoding="utf-8") as file:
        spec = json.load(file)
    os.unlink(spec_file)  # It holds the environment, tokens and all.
    env = {**spec["env"], **{name: os.environ[name] for name in FROM_THE_PANE if name in os.environ}}
    relay = Relay(claim + ".hook", *spec["relay"]) if spec.get("relay") else None
    child = os.fork()
    for ignored in KEYBOARD if child or relay else ():  # Ctrl-C is meant for the agent, not for what confines it.
        signal.signal(ignored, signal.SIG_IGN)
    if child == 0:
        _become(spec["argv"], spec["cwd"], env)
    code = os.waitstatus_to_exitcode(relay.until_exit(child) if relay else os.waitpid(child, 0)[1])
    code = 128 - code if code < 0 else code
    _write(claim + ".exit", str(code))  # tmux's own pane_dead_status can be empty.
    return code


def enter(argv: list[str]) -> None:
    for ignored in KEYBOARD:
        signal.signal(ignored, signal.SIG_DFL)
    _become(argv, os.getcwd(), dict(os.environ))


class Relay:
    """Carries a confined agent's signal, summary, usage and events out of its outbox. Nothing else there counts."""

    def __init__(self, record: str, outbox: str, files: list[str], kept: list[str]) -> None:
        self.record = record
        self.outbox = outbox
        self.copies = {os.path.join(outbox, os.path.basename(path)): path for path in files}
        self.carried: dict[str, tuple[int, ...] | None] = {}
        self.ending = 0
        for inner, path in self.copies.items():
            if path in kept and (data := _read(path)) is not None:
                with open(inner, "xb") as file:
                    file.write(data)
                self.carried[inner] = _stamp(inner)

    def until_exit(self, child: int) -> int:
        """Returns the child's wait status. What it wrote before its end is always carried over."""
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda number, _: setattr(self, "ending", number))
        while True:
            ending, (ended, status) = self.ending, os.waitpid(child, os.WNOHANG)
            self.carry()
            if ending := ending or (self.ending if ended else 0):
                signal.signal(ending, signal.SIG_DFL)
                os.kill(os.getpid(), ending)
            if ended:
                return status
            time.sleep(RELAY_EVERY)

    def carry(self) -> None:
        # The last file is looked at first, so that all which was written before it arrives before it.
        stamps = {inner: _stamp(inner) for inner in reversed(self.copies)}
        try:
            self._carry_events()
            for inner, path in self.copies.items():
                if stamps[inner] != self.carried.get(inner):
                    data = _read(inner)
                    if data is not None and _stamp(inner) == stamps[inner]:
                        _write(path, data)
                        self.carried[inner] = stamps[inner]
        except OSError:  # Such as a full disk. It is tried again.
            pass

    def _carry_events(self) -> None:
        events = [os.path.join(self.outbox, name) for name in os.listdir(self.outbox) if name.endswith(".event")]
        for path in sorted(events, key=lambda path: _stamp(path) or ()):
            if (data := _read(path)) is not None:
                os.unlink(path)
                try:
                    hook(self.record, data.decode())
                except (ValueError, TypeError, AttributeError, RecursionError, OSError):  # It was no event.
                    continue


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        info = os.lstat(path)
    except OSError:
        return None
    return info.st_mtime_ns, info.st_ino, info.st_size


def _read(path: str) -> bytes | None:
    """The content of a regular file, or None. A link could name one that the agent may not read."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        info = os.fstat(descriptor)
        return os.read(descriptor, min(info.st_size, MOST_RELAYED)) if stat.S_ISREG(info.st_mode) else None
    finally:
        os.close(descriptor)


def _become(argv: list[str], cwd: str, env: dict[str, str]) -> None:
    for changed_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(changed_by_python, signal.SIG_DFL)
    try:
        os.chdir(cwd)
        os.execvpe(argv[0], argv, {**env, "PWD": cwd})
    except OSError as error:
        print(f"paneward: cannot start {argv[0]} in {cwd}: {error.strerror}", flush=True)
    os._exit(CANNOT_START)


def hook(record: str, payload: str) -> int:
    event = json.loads(payload)
    if "input-messages" in event and not _is_main_thread(record, event):
        return 0
    tool = event.get("tool_input")
    wanted = tool.get("command") or tool.get("file_path") or "" if isinstance(tool, dict) else ""
    kept = {
        "event": event.get("hook_event_name") or event.get("type"),
        "session": event.get("session_id") or event.get("thread-id"),
        "text": (
            f"{event['tool_name']} {wanted}" if "tool_name" in event else event.get("last_assistant_message") or ""
        )[:500],
        "error": str(event.get("error") or "")[:100],
        "waits": any(task.get("status") in ("running", "pending") for task in event.get("background_tasks") or ()),
        "at": time.time(),
    }
    if kept["event"] not in ("PermissionRequest", "StopFailure"):
        kept["text"] = ""
    _write(record, json.dumps(kept))
    return 0


def permit(commands: str, files: list[str], payload: str) -> int:
    """Allow the request if it matches. With no answer, it goes on to the user's own rules, and then to a question."""
    import re

    request = json.loads(payload)
    tool, wanted = request.get("toolName"), request.get("toolInput") or {}
    is_command = tool == "bash" and re.fullmatch(commands, wanted.get("command", ""))
    if is_command or (tool == "edit" and wanted.get("file_path") in files):
        print(json.dumps({"behavior": "allow"}))
    return 0


def _is_main_thread(record: str, event: dict[str, list[str]]) -> bool:
    """Whether the event is of the thread that got the prompt. A hidden turn that makes a title is reported too."""
    with open(record.removesuffix(".hook") + ".opening", encoding="utf-8") as file:
        opening = file.read()
    return any(message.strip().startswith(opening) for message in event["input-messages"])


def _write(path: str, content: str | bytes) -> None:
    with open(f"{path}.{os.getpid()}", "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    os.replace(file.name, path)


if __name__ == "__main__":
    mode, path, *rest = sys.argv[1:]
    if mode == "enter":
        enter([path, *rest])
    if mode == "permit":
        sys.exit(permit(path, rest, sys.stdin.read()))
    sys.exit(launch(path, rest[0]) if mode == "launch" else hook(path, rest[0] if rest else sys.stdin.read()))
