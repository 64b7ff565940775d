"""Runs in an agent's window, and as its hook. A script on the standard library alone, so that it starts fast.

wrapper.py launch CLAIM SPEC    claim the launch, run the agent, record its exit status
wrapper.py hook FILE [JSON]     record the agent's latest event
wrapper.py permit COMMANDS FILE...    allow Copilot's request if it matches COMMANDS or writes one of the files
"""

import json
import os
import signal
import sys
import time

FROM_THE_PANE = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")
CANNOT_START = 127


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
    child = os.fork()
    if child == 0:
        _become(spec["argv"], spec["cwd"], env)
    for ignored in (signal.SIGINT, signal.SIGQUIT):  # Ctrl-C is meant for the agent.
        signal.signal(ignored, signal.SIG_IGN)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    code = 128 - code if code < 0 else code
    _write(claim + ".exit", str(code))  # tmux's own pane_dead_status can be empty.
    return code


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
    """With no answer, the request goes on to the user's own rules, and then to a question."""
    import re

    request = json.loads(payload)
    tool, wanted = request.get("toolName"), request.get("toolInput") or {}
    is_command = tool == "bash" and re.fullmatch(commands, wanted.get("command", ""))
    if is_command or (tool == "edit" and wanted.get("file_path") in files):
        print(json.dumps({"behavior": "allow"}))
    return 0


def _is_main_thread(record: str, event: dict[str, list[str]]) -> bool:
    """Codex also reports a hidden turn that makes up a title. Only the real thread was sent the prompt itself."""
    with open(record.removesuffix(".hook") + ".opening", encoding="utf-8") as file:
        opening = file.read()
    return any(message.strip().startswith(opening) for message in event["input-messages"])


def _write(path: str, text: str) -> None:
    with open(f"{path}.{os.getpid()}", "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(file.name, path)


if __name__ == "__main__":
    mode, path, *rest = sys.argv[1:]
    if mode == "permit":
        sys.exit(permit(path, rest, sys.stdin.read()))
    sys.exit(launch(path, rest[0]) if mode == "launch" else hook(path, rest[0] if rest else sys.stdin.read()))
