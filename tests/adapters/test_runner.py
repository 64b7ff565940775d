"""The local runner, on real processes: which files a command sees, its slot and ports, and what ends with it."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from paneward.core.adapters.runners import leases
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import process_families
from paneward.core.adapters.system.process_families import Leader
from paneward.core.config import Config, Duration, HooksConfig
from paneward.core.model.jobs import HookCall
from paneward.core.model.outcomes import Program
from tests.project import is_alive, wait_for

# As setuptools writes it: asked last, and it finds a package's modules too.
TOKEN = f"t{os.getpid()}-1"
"""Ending a token ends every process that has it, so parallel workers must not share one."""
FINDER = """
import os, sys
from importlib.util import spec_from_file_location
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        file = {"shop": "__init__.py", "shop.cart": "cart.py"}.get(name)
        return file and spec_from_file_location(name, os.path.join(%r, file))
sys.meta_path.append(Finder)
"""
HIDDEN = "env -i sleep 300 >/dev/null 2>&1 & echo $! >> $TRACE/pids"
"""With no environment and soon no parent, only its process group gives it away."""


@pytest.fixture
def area(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(project.top / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.top / "cache"))
    return Area(project.root, "main", Config())


@pytest.fixture(params=["inside", "outside"])
def trees(request, project, area):
    """The folder of the worktrees: in the repo, or outside it and behind a link."""
    if request.param == "inside":
        return area.worktrees
    (project.top / "disk").mkdir(), (project.top / "link").symlink_to("disk")
    return project.top / "link/worktrees"


@pytest.fixture
def sh(project, area):
    """Runs a command with a new runner each time, as after a restart of the engine."""

    def run(command, cwd, *, area=area, timeout=60, is_setup=False, **env):
        token = f"t{os.urandom(4).hex()}.0"
        return asyncio.run(LocalRunner(area).run(token, command, cwd, project.env | env, timeout, is_setup=is_setup))

    return run


def worktree(project, area, name, trees=None):
    folder = (trees or area.worktrees) / name
    project.git("add", "."), project.git("commit", "--allow-empty", "-m", "more")
    project.git("worktree", "add", "--detach", folder)
    project.write(".git/info/exclude", ".workspace")
    return folder


def pids(project):
    path = project.trace / "pids"
    return path.read_text().split() if path.exists() else []


@pytest.mark.parametrize("style", ["pth", "finder", "symlink", "PYTHONPATH", "turned to another worktree"])
def test_an_editable_install_imports_the_worktree(project, area, sh, style, trees):
    project.write(".gitignore", ".venv\n__pycache__\n")
    project.write("src/shop/__init__.py", ""), project.write("src/shop/cart.py", "print('main')")
    venv, source = project.root / ".venv", project.root / "src"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    site = next(venv.glob("lib/*/site-packages"))
    (site / "library.py").write_text("print('library')")
    tree = worktree(project, area, "1", trees)
    env = {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{project.env['PATH']}"}
    if style == "finder":
        (site / "finder.py").write_text(FINDER % str(source / "shop")), (site / "shop.pth").write_text("import finder")
    elif style == "symlink":
        (site / "shop").symlink_to(source / "shop")
    elif style == "PYTHONPATH":
        env["PYTHONPATH"] = str(source)
    else:
        (site / "shop.pth").write_text(
            str(source if style == "pth" else worktree(project, area, "2", trees).resolve() / "src")
        )
    command = "python -B -c 'import library, shop.cart'"
    assert sh(command, project.root, **env).output.split() == ["library", "main"]
    (tree / "src/shop/cart.py").write_text("print('worktree')")
    assert sh(command, tree, **env).output.split() == ["library", "worktree"]
    if style not in ("finder", "symlink", "PYTHONPATH"):
        project.program("tool", f"#!{venv}/bin/python\nimport library, shop.cart")
        (project.bin / "tool").rename(venv / "bin/tool")
        for other in ("PYTHONPATH=. tool", command.replace("-B", "-BI")):
            assert sh(other, tree, **env).output.split() == ["library", "worktree"]
    (tree / "src/shop/cart.py").unlink()
    assert "No module named 'shop.cart'" in sh(command, tree, **env).output


def test_python_keeps_the_users_sitecustomize_and_a_trusted_scripts_helpers(project, area, sh):
    project.write("ci/check.py", "import helper"), project.write("ci/helper.py", "print('main')")
    (project.top / "sitecustomize.py").write_text("print('custom')")
    tree = worktree(project, area, "1")
    (tree / "ci/helper.py").write_text("print('worktree')")
    assert sh(f"python {project.root}/ci/check.py", tree, PYTHONPATH=str(project.top)).output == "custom\nmain\n"


def test_search_paths_lead_into_the_worktree(project, area, sh, trees):
    project.write(".gitignore", "built\n.venv\n"), project.write("lib/a.rb", ""), project.write("Gemfile", "")
    for name in ("bin/changed", "bin/deleted", "built/tool"):
        project.write(name, "#!/bin/sh\necho main").chmod(0o755)
    tree, root = worktree(project, area, "1", trees), project.root
    (tree / "bin/changed").write_text("#!/bin/sh\necho worktree"), (tree / "bin/deleted").unlink()
    env = {"PATH": f"{root}/bin:{root}/built:{project.env['PATH']}", "RUBYLIB": f"/opt/x:{root}/lib"}
    ran = sh(
        "changed; tool; command -v deleted; echo $RUBYLIB $BUNDLE_GEMFILE",
        tree,
        **env,
        BUNDLE_GEMFILE=f"{root}/Gemfile",
    )
    assert ran.output.split() == ["worktree", "main", f"/opt/x:{tree}/lib", f"{tree}/Gemfile"]
    (tree / ".venv").mkdir(), (tree / ".venv/pyvenv.cfg").touch()
    assert sh("echo $VIRTUAL_ENV ${PATH%%:*}", tree).output.split() == [f"{tree}/.venv", f"{tree}/.venv/bin"]


def test_a_workspace_package_of_node_is_the_worktrees(project, area, sh):
    project.write(".gitignore", "node_modules/\n"), project.write("packages/cart/index.js", "")
    project.write("node_modules/@shop/other/index.js", "")
    (project.root / "node_modules/@shop/cart").symlink_to("../../packages/cart")
    tree = worktree(project, area, "1")
    assert not sh("test ! -e node_modules", tree, is_setup=True).failure
    assert (
        sh("ls node_modules/@shop; cd node_modules/@shop/cart; pwd -P", tree).output == f"cart\n{tree}/packages/cart\n"
    )


def test_a_worktree_outside_the_repo_gets_the_packages_that_node_would_find_above_one_inside(project, area, sh):
    project.write(".gitignore", "node_modules/\n"), project.write("packages/cart/index.js", "main\n")
    for name in ("library/index.js", "@shop/other/index.js", ".bin/tool", ".package-lock.json"):
        project.write(f"node_modules/{name}", "installed\n")
    (project.root / "node_modules/@shop/cart").symlink_to("../../packages/cart")
    (project.root / "node_modules/.bin/cart").symlink_to("../@shop/cart/index.js")
    tree = worktree(project, area, "1", project.top / "worktrees")
    (tree / "packages/cart/index.js").write_text("worktree\n")

    ran = sh("cd node_modules; cat library/* @shop/other/* .bin/tool @shop/cart/* .bin/cart; ls -A", tree)
    assert ran.output.split() == [*["installed"] * 3, *["worktree"] * 2, ".bin", "@shop", "library"]
    sh("rm -rf node_modules/@shop/* node_modules/.bin/* node_modules", tree)
    assert len(list((project.root / "node_modules").glob("[@.]*/*"))) == 4
    assert sh("ls node_modules", worktree(project, area, "shop", area.checkouts)).output == "@shop\n"


@pytest.mark.parametrize(
    ("rules", "env", "trusts"),
    [
        ('{"REPO": "TRUST_FOLDER"}', {}, "true"),
        ('// mine\n{"REPO/any": /* too */ "TRUST_PARENT"}', {}, "true"),
        ('{"REPO": "TRUST_FOLDER"}', {"GEMINI_CLI_TRUST_WORKSPACE": "false"}, "false"),
        ('{"REPO": "TRUST_FOLDER", "TREE": "DO_NOT_TRUST"}', {}, ""),
        ('{"REPO/.": "DO_NOT_TRUST", "REPO": "TRUST_FOLDER"}', {}, ""),
        ('{"REPO/docs": "TRUST_FOLDER"}', {}, ""),
        ("{", {}, ""),
    ],
)
def test_gemini_trusts_a_worktree_outside_only_as_it_trusts_the_repo(project, area, sh, rules, env, trusts):
    tree = worktree(project, area, "1", project.top / "worktrees")
    rules = rules.replace("REPO", str(project.root)).replace("TREE", str(tree))
    project.write("../home/.gemini/trustedFolders.json", rules)
    assert sh("echo $GEMINI_CLI_TRUST_WORKSPACE", tree, **env).output.strip() == trusts


def test_each_worktree_keeps_its_own_slot_and_ports(project, area, sh):
    def lease(cwd, **more):
        return tuple(map(int, sh("echo $PANEWARD_SLOT $PANEWARD_PORT", cwd, **more).output.split()))

    project.init(project.top / "blog")
    other = Area(project.top / "blog", "main", Config())
    one, two = worktree(project, area, "1"), worktree(project, area, "2")
    shared = [lease(other.folder, area=other, PANEWARD_ISSUE=name) for name in ("1", "2", "1")]
    first = lease(one, is_setup=True)
    assert [slot for slot, _ in (*shared, first)] == [1, 2, 1, 3] and len({port for _, port in (*shared, first)}) == 3
    assert lease(one) == first
    runner = LocalRunner(area)
    agent = Program(("sh", "-c", "echo $PANEWARD_SLOT $PANEWARD_PORT"), str(one), project.env)
    assert tuple(map(int, subprocess.check_output(asyncio.run(runner.wrap(TOKEN, agent))).split())) == first
    runner.release(SimpleNamespace(id="1", checkout=SimpleNamespace(path=str(one))))
    assert lease(two)[0] == 3 and lease(two)[1] != first[1]
    assert lease(one) == (4, first[1])
    project.git("worktree", "remove", two)
    assert lease(worktree(project, area, "3"))[0] == 3


def test_a_block_with_a_busy_port_is_passed_over_and_a_full_table_reuses_an_inactive_one(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        busy = server.getsockname()[1] - 9
        free = next(port for port in range(31_000, 32_000, 10) if leases._is_free(port))
        monkeypatch.setattr(leases, "FIRST_PORTS", range(free, busy + 1, busy - free))
        table = leases.Leases(tmp_path)
        assert table.take("a", tmp_path).port == free
        with pytest.raises(leases.UnavailableError, match="no 10 ports"):
            table.take("b", tmp_path)
        table.release("a")
        assert table.take("b", tmp_path).port == free


@pytest.mark.parametrize(
    "command",
    [HIDDEN, f"bash -c 'set -m; {HIDDEN}'", f"trap '' TERM; {HIDDEN}", f"{HIDDEN}; sleep 300"],
    ids=["plain", "a group of its own", "deaf", "timed out"],
)
def test_a_checks_background_ends_with_it(project, sh, command, monkeypatch):
    monkeypatch.setattr(process_families, "POLITE", 0.1)
    monkeypatch.setattr(process_families, "_carries", lambda *_: False)  # As on macOS.
    ran = sh(command, project.root, timeout=1 if command.endswith("sleep 300") else 60)
    assert ran.failure == "timed out after 1 second" * command.endswith("sleep 300")
    assert [is_alive(pid) for pid in pids(project)] == [False]


def test_the_background_of_setup_stays_until_it_is_ended(project, area):
    runner = LocalRunner(area)
    asyncio.run(runner.run(f"{TOKEN}.0", HIDDEN, project.root, project.env, 60, is_setup=True))
    assert is_alive(pids(project)[0])
    asyncio.run(runner.end(f"{TOKEN}.0"))
    assert not is_alive(pids(project)[0])


def test_what_an_exited_agent_left_ends_but_a_stranger_with_its_id_does_not(project, area):
    runner = LocalRunner(area)
    command = asyncio.run(runner.wrap(TOKEN, Program(("sh", "-c", HIDDEN), str(project.root), project.env)))
    wrapper = subprocess.Popen(command, start_new_session=True)
    wrapper.wait()
    process_families.end("", Leader(wrapper.pid, time.time() - 3600, time.time() - 600))
    assert is_alive(pids(project)[0])
    asyncio.run(runner.call_off(TOKEN)), asyncio.run(runner.end(TOKEN))
    assert not is_alive(pids(project)[0])


def test_environments_that_cannot_be_read_are_passed_over(project, monkeypatch):
    def refuse(_process):
        raise SystemError

    child = subprocess.Popen(["sleep", "300"], start_new_session=True, env=project.env)
    monkeypatch.setattr(process_families, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr("psutil.Process.environ", refuse)
    process_families.end(TOKEN, Leader(child.pid))
    assert child.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("then", "timeout", "logged"),
    [("echo deployed", 60, "ran: deployed"), ("sleep 300", 2, "timed out after 2 seconds")],
)
def test_a_hook_outlives_its_engine_and_logs_for_itself(project, area, then, timeout, logged):
    command = f"echo $$ > $TRACE/pids; until [ -e $TRACE/gate-1 ]; do sleep 0.05; done; {then}"
    area.config = Config(hooks=HooksConfig(merged=command, timeout=Duration(timeout)))

    async def engine():
        worker = asyncio.create_task(LocalRunner(area).run_hook(HookCall(TOKEN, "merged", "7"), project.env, None))
        await asyncio.to_thread(wait_for, lambda: pids(project))
        worker.cancel()

    asyncio.run(engine())
    project.open_gate(1)
    events = wait_for(FileStore(area).events)
    assert [(event.subject, event.text) for event in events] == [("7", f"hooks.merged {logged}")]
    assert not is_alive(pids(project)[0]) and not list(Path(area.home, "commands").iterdir())
