"""A user's project for a test: a real repo, a private tmux server, and the real command."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import psutil

PANEWARD = [str(Path(sys.executable).with_name("paneward"))]

# Runs scripts/ID.ATTEMPT.sh, else scripts/ID.sh, else does a small piece of work. A resume runs scripts/ID.resume.sh.
AGENT = """\
#!/bin/sh
id=$PANEWARD_ISSUE
echo "$id $PANEWARD_ATTEMPT ${1:-start} $$" >> "$TRACE/launches"
cat "$PANEWARD_PROMPT_FILE" > "$TRACE/prompt-$id"
work() { echo "${2:-work on $id}" > "${1:-work-$id.txt}"; }
commit() { git add -A && git commit -qm "${1:-work on $id}"; }
ok() { echo ok > "$PANEWARD_SIGNAL_FILE"; }
fail() { echo "$1" > "$PANEWARD_SIGNAL_FILE"; }
hang() { sleep 300; }
gate() { while [ ! -e "$TRACE/gate-${1:-$id}" ]; do sleep 0.05; done; }
for name in "$id.${1:-$PANEWARD_ATTEMPT}" "$id" "all.${1:-start}" all; do
    [ -e "$TRACE/../scripts/$name.sh" ] && { . "$TRACE/../scripts/$name.sh"; exit; }
done
work; ok
"""


def wait_for(condition, what="", timeout=45):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never happened: {what() if callable(what) else what or condition}"
        time.sleep(0.05)
    return result


def is_alive(pid):
    with contextlib.suppress(psutil.Error):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def _signal_all(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


class Project:
    def __init__(self, top, name="shop", fork_server=None):
        self.fork_server = fork_server
        self.top = Path(top)
        self.root = self.top / name
        self.trace = self.top / "trace"
        self.bin = self.top / "bin"
        self.sockets = Path(tempfile.mkdtemp(prefix="pw"))  # Short, since a socket's path has a limit.
        self.socket = str(self.sockets.resolve() / f"tmux-{os.getuid()}" / "default")
        for folder in (
            self.root,
            self.trace,
            self.bin,
            self.top / "scripts",
            self.top / "home",
            Path(self.socket).parent,
        ):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{self.bin}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(self.top / "home"),
            "TMUX_TMPDIR": str(self.sockets),
            "TRACE": str(self.trace),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.top / "home" / ".gitconfig").write_text("[user]\nname = Test\nemail = test@localhost\n")
        self.program("agent", AGENT)
        self.inhibitor("exit 0")
        self.children = []
        self.planted = []
        self._servers = contextlib.ExitStack()
        self.command = PANEWARD
        self.init(self.root)
        self.configure()

    def init(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "README.md").write_text("shop\n")
        (folder / ".gitignore").write_text("/paneward.toml\n/tasks/\n")
        for step in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "first"]):
            self.git(*step, cwd=folder)

    def program(self, name, text):
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def inhibitor(self, script):
        """Stands in for what would keep the developer's machine awake."""
        self.program("caffeinate" if sys.platform == "darwin" else "systemd-inhibit", f"#!/bin/sh\n{script}\n")

    def configure(self, text="", agent='command = ["agent"]\nresume_command = ["agent", "resume"]'):
        (self.root / "paneward.toml").write_text(f"{textwrap.dedent(text)}\n[agent]\n{agent}\n")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def task(self, name, script=None, after=(), text=""):
        needs = f"---\ndepends_on: [{', '.join(map(str, after))}]\n---\n" if after else ""
        self.write(f"tasks/{name}.md", f"{needs}{text or f'# Task {name}'}\n")
        if script:
            self.script(name, script)

    def script(self, name, text):
        (self.top / "scripts" / f"{name}.sh").write_text(textwrap.dedent(text) + "\n")

    def open_gate(self, name):
        (self.trace / f"gate-{name}").touch()

    def git(self, *words, cwd=None):
        done = subprocess.run(
            ["git", *map(str, words)], cwd=cwd or self.root, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def tmux(self, *words):
        command = ["tmux", "-u", "-S", self.socket, *map(str, words)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=20).stdout.strip()

    def panes(self):
        return self.tmux("list-panes", "-a", "-F", "#{pane_id}").split()

    def _can_fork(self, env):
        """Only a new interpreter obeys another command, locale or setting of Python's."""
        starts_alike = env.get("LANG") == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env)
        return self.fork_server and self.command == PANEWARD and starts_alike

    def run(self, *words, code=0, cwd=None, env=None, timeout=90):
        argv, cwd, env = [*self.command, *map(str, words)], cwd or self.root, {**self.env, **(env or {})}
        if self._can_fork(env):
            done = self.fork_server.run(argv, cwd, env, timeout)
        else:
            done = subprocess.run(
                argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout
            )
        done.text = done.stdout + done.stderr
        assert code is None or done.returncode == code, done.text
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def run_tasks(self, *words, **options):
        return self.run("run", "--tasks", "tasks", "--headless", *words, **options)

    def start(self, *words, cwd=None, env=None, piped=False):
        """A headless engine in the background. With no words, on the task files."""
        argv = [*self.command, *map(str, words or ("run", "--tasks", "tasks")), "--headless"]
        cwd, env = cwd or self.root, {**self.env, **(env or {})}
        with (self.top / "engine.log").open("a") as log:
            if self._can_fork(env) and not piped:
                child = self.fork_server.start(argv, cwd, env, log.fileno(), log.fileno())
            else:
                output = subprocess.PIPE if piped else log
                child = subprocess.Popen(
                    argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
                )
        self.children.append(child)
        return child

    def output(self):
        return (self.top / "engine.log").read_text() if (self.top / "engine.log").exists() else ""

    def finish(self, child, code=0):
        wait_for(lambda: child.poll() is not None, self.output, timeout=90)
        assert child.returncode == code, self.output()

    def status(self, *words):
        return json.loads(self.run("status", "--json", *words).stdout)

    def issues(self, area=None):
        """What `status --json` prints, by id, without the cost of a process."""
        from paneward.core.adapters.storage.store import FileStore
        from paneward.core.adapters.storage.workspace import Area
        from paneward.core.config import Config
        from paneward.tui.cli import documents

        place = Area(self.root, area or "main", Config())
        document = documents.status(place.name, FileStore(place).load(), place.config, running=False)
        return {issue["id"]: issue for issue in json.loads(json.dumps(document))["issues"]}

    def statuses(self, area=None):
        return {issue_id: issue["status"] for issue_id, issue in self.issues(area).items()}

    def wait(self, issue_id, area=None, **wanted):
        """Until the issue has these fields. `alert` is a kind, and `pr` a state."""

        def matches():
            issue = self.issues(area).get(str(issue_id))
            seen = issue and {
                **issue,
                "alert": (issue["alert"] or {}).get("kind"),
                "pr": (issue["pr"] or {}).get("state"),
            }
            return seen and all(seen[key] == value for key, value in wanted.items()) and issue

        return wait_for(
            matches, lambda: f"{issue_id} {wanted}: {self.issues(area).get(str(issue_id))}\n{self.output()}"
        )

    def launches(self, issue_id=None):
        """(id, attempt, "start" or "resume", pid) for each time that the agent ran."""
        path = self.trace / "launches"
        rows = [tuple(line.rsplit(" ", 3)) for line in path.read_text().splitlines()] if path.exists() else []
        return [row for row in rows if issue_id in (None, row[0])]

    def wait_running(self, issue_id, launches=1, area=None):
        wait_for(lambda: len(self.launches(str(issue_id))) >= launches, self.output)
        return wait_for(lambda: (issue := self.issues(area)[str(issue_id)])["pane"] and issue, self.output)

    def prompt(self, issue_id):
        return (self.trace / f"prompt-{issue_id}").read_text()

    def worktree(self, issue_id):
        return Path(self.issues()[str(issue_id)]["worktree"])

    def expect_errors(self, *patterns):
        """Declare the contained errors that this test plants. Any other fails it."""
        self.planted += patterns

    def unplanted_errors(self):
        """The entries of each errors.log whose first line matches no declared pattern."""
        logs = (path.read_text() for path in self.top.glob("**/.workspace/paneward/**/errors.log"))
        entries = [entry for log in logs for entry in re.split(r"(?m)^\d{4}-\d\d-\d\dT\S+ ", log) if entry]
        return [e for e in entries if not any(re.search(pattern, e.partition("\n")[0]) for pattern in self.planted)]

    def talks_to(self, server):
        """Enter a server's context, such as a fake's. `close` leaves it once none of the project's processes lives."""
        return self._servers.enter_context(server)

    def _processes(self):
        """Only processes that this project started have its TRACE."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TRACE") == str(self.trace) and process.pid != os.getpid():
                    yield process

    def _end_processes(self):
        """All are stopped before any is killed, so that none sees another go, and logs that or starts it again."""
        stopped = set()
        while found := set(self._processes()) - stopped:
            stopped |= found
            _signal_all(stopped, signal.SIGSTOP)  # Again, since tmux wakes a pane that stops before it does itself.
        _signal_all(stopped, signal.SIGKILL)
        wait_for(lambda: not any(is_alive(process.pid) for process in stopped), f"the end of {stopped}")

    def close(self):
        with self._servers:
            for child in self.children:
                child.kill()
                child.wait()
            self._end_processes()
            # A server that an engine in the tests' own process started has no TRACE, and may be starting an agent.
            ended = subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True, timeout=20)
            if ended.returncode == 0:
                self._end_processes()
            shutil.rmtree(self.sockets, ignore_errors=True)
