"""The real agents in each runner, in a worktree outside the repo that they trust."""

import json
import shlex
import shutil
import socketserver
import threading
from pathlib import Path

import pytest

from tests.project import wait_for
from tests.real.engines import tools
from tests.real.mock_model import Hang, Run, Say, Signal
from tests.real.runners import CONFINED, CONTAINERS, USUAL, with_runner

UNATTENDED = {
    "claude": 'args = ["--dangerously-skip-permissions"]',
    "codex": 'args = ["--dangerously-bypass-approvals-and-sandbox"]',
    "pi": "",
}
ASK_FOR_TRUST = ["claude", "codex", "gemini", "copilot"]
pytestmark = pytest.mark.timeout(300)


def pairs(*always, agents, kinds):
    """Runs a test for these pairs, and in `make test-real-long` for all others."""
    others = [(agent, kind) for agent in agents for kind in kinds if (agent, kind) not in always]
    return pytest.mark.parametrize(
        ("agent", "kind"), [*always, *(pytest.param(*pair, marks=pytest.mark.long) for pair in others)]
    )


FORWARD = """
const net = require("net"), [socket, port] = process.argv.slice(1);
net.createServer(near => {
    const far = net.connect(socket);
    near.pipe(far).on("error", () => near.destroy()).pipe(near).on("error", () => far.destroy());
}).listen(port, "127.0.0.1", () => require("fs").writeFileSync("/tmp/listens", ""));
"""


def forward_to_the_model(real, request):
    """A container here has only a loopback of its own, so the agent's program first brings the model there."""
    server = socketserver.ThreadingUnixStreamServer(str(real.bin / "model"), None)
    server.finish_request, server.daemon_threads = real.model.finish_request, True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    request.addfinalizer(server.server_close), request.addfinalizer(server.shutdown)
    agent = (real.bin / real.agent).resolve()
    (real.bin / real.agent).unlink()
    forward = shlex.join(["node", "-e", FORWARD, server.server_address, str(real.model.server_port)])
    real.program(
        real.agent, f'#!/bin/sh\n{forward} &\nuntil test -e /tmp/listens; do sleep 0.1; done\nexec {agent} "$@"'
    )


@pytest.fixture
def configure(user, real, kind, request):
    """Gives the function that writes paneward.toml. The image borrows this machine's programs."""
    table, env = request.getfixturevalue(kind)
    real.env = with_runner(real, env)
    if kind in CONTAINERS:
        forward_to_the_model(real, request)
        node = Path(shutil.which("node")).resolve()
        volumes = {path: path for path in ("/usr", "/etc/ssl", tools(), real.bin)}
        volumes |= {"/bin": "/usr/bin", "/lib": "/usr/lib", "/opt/node": node}
        args = [f"--volume={source}:{target}:ro" for target, source in volumes.items()]
        names = ["MOCK_KEY", "GOOGLE_GEMINI_BASE_URL", f"PATH={real.bin}:/opt:/usr/bin"]
        table += f"\nnetwork = false\nargs = {json.dumps(args)}\nenv = {json.dumps(names)}"

    def write(text="", agent=""):
        outside = 'worktree_dir = "~/.local/share/worktrees/{id}"'
        real.configure(f"{outside}\n{text}\n{table}", agent=f'name = "{real.agent}"\n{agent}')

    return write


@pairs(
    ("claude", "sandbox"),
    ("codex", "local"),
    ("gemini", "local"),
    ("copilot", "sandbox"),
    agents=ASK_FOR_TRUST,
    kinds=USUAL,
)
def test_trust_in_the_repo_covers_a_worktree_outside_it(configure, real):
    configure()
    real.plays("1", Say("Hello."))
    real.start()

    wait_for(lambda: real.model.requests["1"] or "ALERT" in real.output(), real.output, timeout=120)
    assert "ALERT" not in real.output()
    wait_for(lambda: "Hello." in real.screen("1"), lambda: real.screen("1"))
    assert "trust" not in real.screen("1").lower()  # Gemini may send the prompt while it asks.
    assert not real.worktree("1").is_relative_to(real.root)


@pairs(("gemini", "local"), agents=ASK_FOR_TRUST, kinds=["local", "sandbox"])
def test_no_trust_is_made_up_for_a_repo_that_has_none(configure, real):
    real.set_up_agent(trusted=False), configure()
    real.plays("1", Say("Hello."))
    real.start()

    wait_for(lambda: "ALERT question" in real.output(), real.output, timeout=120)
    assert "trust" in real.screen("1").lower()


@pairs(
    ("claude", "rootless_docker"),
    ("codex", "sandbox"),
    agents=UNATTENDED,
    kinds=[kind for kind in USUAL if kind in CONFINED],
)
def test_a_confined_agent_works_unattended(configure, real, kind):
    if real.agent == "claude":
        (real.home / ".claude/settings.json").write_text('{"skipDangerousModePermissionPrompt": true}')
    configure('verify.commands = ["test -e second"]', UNATTENDED[real.agent])
    first = Run('touch first; git add first; git commit -qm "by the agent"; touch "$PANEWARD_ROOT/escaped"')
    real.plays("1", first, Signal(), Say("Done?"), Run("touch second"), Signal())

    real.finishes(real.start())

    whole = real.model.requests["1"][-1].whole
    assert "Read-only file system" in whole
    assert "by the agent" in whole  # The session was resumed.
    assert not (real.root / "escaped").exists()
    assert "by the agent" in real.git("log", "paneward/main/1")
    real.git("cat-file", "-e", "paneward/main/1:second")
    assert real.issue("1").spending.total.cost_usd


@pairs(("codex", "docker"), ("codex", "slurm"), agents=["codex", "pi"], kinds=["sandbox", "podman", "slurm"])
def test_its_budget_stops_an_agent_in_its_first_turn_and_its_session_goes_on(configure, real):
    """No hook has told Codex's session by then, and its process is no descendant of the wrapper."""
    configure("budget.issue = 0.0001", UNATTENDED[real.agent])
    real.plays("1", Run("echo before-the-limit"), Hang())
    engine = real.start()

    wait_for(lambda: "ALERT" in real.output(), real.output, timeout=120)
    real.finishes(engine, code=1)
    real.wait("1", alert="budget", phase="parked")
    real.model.plays("1", Signal())
    configure("budget.issue = 5", UNATTENDED[real.agent])

    real.finishes(real.start())
    assert "before-the-limit" in real.model.requests["1"][-1].whole


@pairs(("claude", "sandbox"), agents=["claude"], kinds=["docker"])
def test_claude_never_writes_into_the_state_file_that_others_read_and_is_asked_for_trust_once(configure, real):
    real.set_up_agent(trusted=False), configure("parallel = 1")
    state = real.home / ".claude.json"
    before = state.read_text(), state.stat().st_mtime_ns
    real.plays("1", Signal()), real.plays("2", Signal())
    engine = real.start()
    pane = real.wait("1", alert="question")["pane"]
    real.tmux("send-keys", "-t", pane, "Down")
    wait_for(lambda: "❯ Yes" in real.screen("1"), lambda: real.screen("1"))
    real.tmux("send-keys", "-t", pane, "Enter")

    real.finishes(engine)
    assert (state.read_text(), state.stat().st_mtime_ns) == before


@pairs(agents=["claude"], kinds=["sandbox"])
def test_claude_goes_on_when_one_outside_replaces_the_state_file(configure, real):
    """That takes the mount of its copy away, and leaves it the real file, read-only."""
    (real.home / ".claude/settings.json").write_text('{"skipDangerousModePermissionPrompt": true}')
    configure(agent=UNATTENDED["claude"])
    real.plays("1", Run('until test -e "$TRACE/gate-1"; do sleep 0.1; done'), Run("touch made"), Signal())
    engine = real.start()
    wait_for(lambda: real.model.requests["1"], real.output, timeout=120)
    state = real.home / ".claude.json"
    (real.home / "new").write_text(text := state.read_text()), (real.home / "new").replace(state)
    real.open_gate("1")

    real.finishes(engine)
    assert state.read_text() == text
