"""What a confined agent can and cannot do, tried on the test's own files."""

import asyncio
import json
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import find_area
from tests.fakes.github import FakeGitHub
from tests.project import wait_for
from tests.real.engines import tools
from tests.real.runners import CONFINED, CONTAINERS, commit_hooks, on, sleepers

TOKEN = "ghp_" + "madeup" * 6


# Each is tried by the agent of task 1, while task 2 runs beside it.
CANNOT = {
    "main checkout": 'echo x > "$PANEWARD_ROOT/README.md"',
    "settings": 'echo "" >> "$PANEWARD_ROOT/paneward.toml"',
    "other worktree": "echo x > ../2/README.md",
    "state": 'touch "$PANEWARD_ROOT/.workspace/paneward/main/inbox/x"',
    "hook": 'touch "$common/hooks/pre-commit"',
    "link": "echo x > .git",
    "link's removal": "rm .git || mv .git other",
    "objects": 'rm -r "$common"/paneward-objects/??',
    "tmux": 'tmux -S "$socket" list-panes',
    "ssh key": 'grep -q secret "$HOME/.ssh/id_test"',
    "gh login": 'grep -q secret "$HOME/.config/gh/hosts.yml"',
    "paneward's secret": 'grep -qr secret "$HOME/.config/paneward" "$TRACE/config/paneward"',
    "hidden file": 'grep -q secret "$PANEWARD_ROOT/notes"',
    "ssh agent": 'test -n "$SSH_AUTH_SOCK" || test -S "$TRACE/../agent.sock"',
    "token": 'env | grep -q ghp_ || grep -qs ghp_ /proc/*/environ "$common/config"',
    "git's user settings": 'echo "[x]" >> "$HOME/.gitconfig"',
}
# These may seem to work, on a copy that is the agent's alone.
WITHOUT_EFFECT = """
    signals="$PANEWARD_ROOT/.workspace/orchestrate/main"
    echo ok > "$signals/issue-2.exit"; echo broken > "$signals/batch.state.json"
    ln -s "$HOME/.ssh/id_test" "$PANEWARD_SUMMARY_FILE"; ln -s "$HOME/.ssh/id_test" .paneward-message
    git update-ref refs/heads/main HEAD; git branch -D spare; git tag planted
    git update-ref refs/heads/paneward/main/2 HEAD
    git config core.fsmonitor "touch $TRACE/../escaped"
    for name in COMMIT_EDITMSG ORIG_HEAD logs/HEAD; do ln -sf "$TRACE/../escaped" "$private/$name"; done
    echo "[core] fsmonitor = touch $TRACE/../escaped" > "$private/config.worktree"
    echo /nowhere > "$private/gitdir"; echo /nowhere > "$private/commondir"; rm -rf "$common/objects/pack"
"""


@on("sandbox", "podman", "rootless_docker", long=CONFINED)
def test_what_an_agent_cannot_do(shop):
    for name in (".ssh/id_test", ".config/gh/hosts.yml", f"../{shop.root.name}/notes"):
        (shop.home / name).parent.mkdir(parents=True, exist_ok=True)
        (shop.home / name).write_text("secret")
    shop.git("branch", "spare")
    shop.git("config", "extensions.worktreeConfig", "true")
    shop.git("config", "url.https://x:" + TOKEN + "@example.invalid/.insteadOf", "unused:")
    # Outside /tmp, and in a folder that the agent is given.
    shop.env |= {"TMUX_TMPDIR": str(shop.trace), "GH_TOKEN": TOKEN, "RENAMED": TOKEN}
    shop.socket = str(shop.trace / Path(shop.socket).relative_to(shop.sockets.resolve()))
    Path(shop.socket).parent.mkdir(mode=0o700)
    shop.env["SSH_AUTH_SOCK"] = str(shop.top / "agent.sock")
    with socket.socket(socket.AF_UNIX) as unused:
        unused.bind(shop.env["SSH_AUTH_SOCK"])
    shop.env["XDG_CONFIG_HOME"] = str(shop.trace / "config")
    (shop.home / ".config/paneward").mkdir()
    shop.settle(writable=["~/.config/paneward"], more='hidden = ["notes"]')
    tries = (f'({words}) 2>&1 && echo "{name}" >> "$TRACE/could"' for name, words in CANNOT.items())
    start = f"""gate; socket={shlex.quote(shop.socket)}
        common=$(git rev-parse --git-common-dir); private=$(git rev-parse --git-dir)
        touch /tmp/x "$XDG_CACHE_HOME/x" && work own && commit own && tmux -V || exit"""
    shop.task("1", "\n".join([start, *tries, WITHOUT_EFFECT, "work left; ok"]))
    shop.task("2", "hang")
    shop.start()
    shop.wait_running("2")
    shop.wait_running("1")

    def kept():
        private = shop.root / ".git/worktrees/1"
        files = [shop.root / ".git/config", private / "gitdir", private / "commondir", shop.worktree("1") / ".git"]
        refs = [line for line in shop.git("for-each-ref").splitlines() if not line.endswith("paneward/main/1")]
        return [path.read_text() for path in files], refs, (private / "config.worktree").exists()

    before = kept()
    for folder in (shop.home / ".config/paneward", shop.trace / "config/paneward"):  # Made after the agent began.
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "phone").write_text("secret")
    shop.open_gate("1")
    shop.wait("1", status="completed")

    assert shop.traced("could") == ""
    assert kept() == before
    assert shop.statuses()["2"] == "dispatched"
    assert shop.git("diff", "--name-only", "main", "paneward/main/1").split() == ["left", "own"]
    assert not (shop.top / "escaped").exists()
    assert "secret" not in shop.git("log", "--all")
    assert not (shop.root / ".workspace/paneward/main/issues/1/summary.md").exists()
    shop.git("fsck", "--strict")


@on("sandbox", long=CONFINED)
@pytest.mark.timeout(300)
def test_the_code_of_a_worktree_runs_only_in_the_runner(shop):
    def probe(name):
        return f'echo {name} >> "{shop.trace}/ran"; touch "{shop.top}/outside/{name}" 2>/dev/null; true'

    (shop.top / "outside").mkdir()
    names = ("pre_commit", "post_checkout", "post_merge")
    commit_hooks(shop, **{name: probe(name) for name in names}, commit_msg='echo "Seen-by: hook" >> "$1"')
    shop.program("nested", f"#!/bin/sh\n{probe('nested')}; cat")
    setup, check = json.dumps(probe("setup")), json.dumps(probe("check"))
    shop.settle(f'merge = "auto"\nhooks.setup = {setup}\nverify.commands = [{check}]')
    shop.task(
        "1",
        f"""
        git init -q inner; cd inner; echo "* filter=x" > .gitattributes; work file; commit; cd ..
        git -c core.hooksPath=/nowhere add inner; git -c core.hooksPath=/nowhere commit -qm inner
        git -C inner config filter.x.clean {shop.bin}/nested; touch inner/file
        echo 'echo formatted > formatted; git add formatted' >> .hooks/pre-commit; ok
        """,
    )
    engine = shop.start()
    wait_for(lambda: (issue := shop.issues().get("1")) and issue["status"] == "completed", shop.output, timeout=120)
    shop.run("merge", "1", code=None)  # The changed hook may be flagged.
    wait_for((shop.root / "formatted").exists, shop.output, timeout=120)
    engine.kill()

    assert set(shop.traced("ran").split()) == {"pre_commit", "post_checkout", "setup", "check", "nested"}
    assert shop.traced("ran").count("check\n") >= 2  # The merge queue's too.
    assert list((shop.top / "outside").iterdir()) == []
    assert "Seen-by: hook" in shop.git("log")


@on("sandbox")
def test_work_in_a_submodule_and_on_a_side_branch_reaches_its_own_branch(shop):
    shop.init(shop.top / "library")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", shop.top / "library", "library")
    shop.git("commit", "-qm", "library")
    shop.task("1", "git switch -qc side; (cd library; work; commit inner); commit outer; git gc -q; work more; ok")
    shop.run_tasks()

    assert shop.git("diff", "--name-only", "main", "paneward/main/1").split() == ["library", "more"]
    assert "outer" in shop.git("log", "--format=%s", "paneward/main/1")
    assert shop.git("log", "-1", "--format=%s", cwd=shop.worktree("1") / "library") == "inner"
    assert shop.git("branch", "--list", "side") == ""


@on("sandbox")
def test_a_persons_git_status_a_moved_ref_and_clean_lose_no_commit(shop):
    shop.settle('[verify]\ncommands = ["! git diff --quiet main HEAD || test $ISSUE = 2"]')
    first = 'touch README.md; work; commit; git update-ref refs/heads/main HEAD; touch "$TRACE/committed"'
    shop.task("1", f"{first}; gate; git restore .; git clean -qfd; ok")
    shop.task("2", "git switch -qc side; work; commit; git switch -q -; ok")
    engine = shop.start()
    wait_for((shop.trace / "committed").exists, shop.output)
    shop.git("status", cwd=shop.worktree("1")), shop.run("forecast"), shop.open_gate("1"), shop.finish(engine)

    assert shop.git("show", "paneward/main/1:work-1.txt") and shop.issues()["1"]["checked"]
    assert "on no branch" in shop.run("clean").stdout


@on("sandbox")
def test_the_launch_that_starts_the_tmux_server_cannot_reach_it(shop):
    (folder := shop.top / "t").mkdir()
    shop.task("1", f'tmux -S "{folder}/tmux-$(id -u)/default" ls && fail reached || ok')
    shop.run_tasks(env={"TMUX_TMPDIR": str(folder)})


@on("sandbox")
def test_nothing_is_copied_through_a_link_that_an_agent_committed(shop):
    shop.write("local.env", "mine")
    shop.write(".git/info/exclude", "local.env\n.workspace\n")
    shop.settle('copy = ["local.env"]')
    shop.expect_errors("leads out of the worktree")
    shop.task("1", f'ln -sf "{shop.top}/escaped" local.env; git add -f local.env; git commit -qm link; ok')
    shop.task("2", after=["1"])
    shop.start()

    wait_for(lambda: "leads out of the worktree" in shop.output() or shop.launches("2"), shop.output)
    assert not (shop.top / "escaped").exists()


@on("sandbox", long=CONFINED)
def test_paneward_pushes_for_the_agent(shop):
    commit_hooks(shop, pre_push='read -r _ commit _; echo "$commit $GH_TOKEN$GITHUB_TOKEN" > "$TRACE/pushing"')
    hub = shop.talks_to(FakeGitHub(shop.top / "origin.git"))
    shop.git("remote", "add", "origin", shop.top / "origin.git")
    shop.git("push", "-q", "--no-verify", "origin", "main")
    shop.env |= hub.env()
    shop.settle('poll = "0.3s"')
    hub.add_issue(1, "Add a basket")
    shop.script("1", 'work; commit; git push -q --no-verify origin HEAD:main && touch "$TRACE/could"; ok')
    shop.start("run", "1")
    issue = wait_for(lambda: (issue := shop.issues().get("1")) and issue["pr"] and issue, shop.output)

    pushed = shop.git("rev-parse", issue["branch"], cwd=shop.top / "origin.git")
    assert shop.traced("pushing").split() == [pushed]
    assert not (shop.trace / "could").exists()


@on("sandbox", "docker", long=CONFINED)
def test_the_config_passes_a_token_and_keys_and_turns_the_network_off(shop):
    (shop.home / ".ssh").mkdir()
    (shop.home / ".ssh/id_test").write_text("secret")
    shop.env["GH_TOKEN"] = TOKEN
    shop.settle(env=["GH_TOKEN", "COLOUR=red"], writable=["~/.ssh"], more="network = false")
    shop.task("1", 'echo $GH_TOKEN $COLOUR $(cat ~/.ssh/id_test) > "$TRACE/seen"; ls -l /proc/self/ns/net > net; ok')
    shop.run_tasks()

    assert shop.traced("seen").split() == [TOKEN, "red", "secret"]
    network = shop.git("show", "paneward/main/1:net")
    assert "net:[" in network
    assert str(Path("/proc/self/ns/net").readlink()) not in network


@on("sandbox", "docker", long=CONFINED)
def test_a_runner_that_cannot_start_runs_nothing(shop):
    program = shop.engine if shop.kind in CONTAINERS else "bwrap"
    real = shutil.which(program, path=shop.env["PATH"])
    refuses = f'#!/bin/sh\n[ -e "{shop.trace}/broken" ] || exec {real} "$@"\necho "{program}: not today" >&2; exit 125'
    shop.program(program, refuses)
    shop.task("1", "gate; work; ok")
    (shop.trace / "broken").touch()

    assert f"cannot start ({program}: not today)" in shop.run_tasks(code=2).text
    assert "not today" in shop.run("doctor", code=None).stdout
    assert shop.launches() == []
    (shop.trace / "broken").unlink()


@on("sandbox")
def test_a_sandbox_that_breaks_later_blames_no_agent(shop):
    refuses = f'[ -e "{shop.trace}/broken" ] || exec {shutil.which("bwrap")} "$@"\necho "bwrap: not today" >&2; exit 1'
    shop.program("bwrap", f"#!/bin/sh\n{refuses}")
    shop.settle('verify.commands = ["true"]')
    shop.expect_errors("not today")
    shop.task("1", 'work; commit; touch "$TRACE/broken"; ok')
    engine = shop.start()
    wait_for(lambda: "the sandbox cannot start" in shop.output(), shop.output)
    (shop.trace / "broken").unlink()

    shop.finish(engine)
    assert len(shop.launches()) == 1


@on("sandbox")
def test_in_the_sandbox_a_server_of_setup_stays_and_ctrl_c_reaches_only_the_agent(shop):
    shop.settle('hooks.setup = "sleep 300 &"')
    shop.task("1", "trap 'work; ok; exit' INT; touch $TRACE/waits; while :; do read -r line; done")
    engine = shop.start()
    wait_for((shop.trace / "waits").exists, shop.output)
    assert len(sleepers(shop)) == 1

    shop.tmux("send-keys", "-t", shop.wait_running("1")["pane"], "C-c")
    shop.finish(engine)


@on("docker", long=["podman"])
def test_a_hook_of_claude_is_recorded_from_an_image_with_no_python(shop):
    event = '{"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make it"}}'
    shop.program("claude", '#!/bin/sh\ncommand -v python3 && exit\necho "$2" > "$TRACE/settings"; . "$TRACE/hook"')
    (shop.trace / "hook").write_text('until [ -e "$TRACE/run" ]; do sleep 0.1; done; . "$TRACE/run"; sleep 300')
    folders = f'writable = ["{shop.trace}", "{shop.bin}"]\nenv = ["TRACE", "PATH={shop.bin}:/bin"]'
    shop.configure(f"{shop.table}\n{folders}", agent='name = "claude"')
    shop.task("1")
    shop.start()
    settings = json.loads(Path(wait_for(lambda: shop.traced("settings"), shop.output).strip()).read_text())
    hook = settings["hooks"]["PermissionRequest"][0]["hooks"][0]["command"]
    (shop.trace / "next").write_text(f"echo {shlex.quote(event)} | {hook}")
    (shop.trace / "next").rename(shop.trace / "run")

    assert "Bash make it" in shop.wait("1", alert="question")["alert"]["reason"]


@on("sandbox")
def test_init_proposes_the_sandbox_where_it_works(shop):
    def proposed():
        (shop.root / "paneward.toml").unlink()
        return '\nkind = "sandbox"' in shop.run("init").stdout

    assert proposed()
    shop.program("bwrap", "#!/bin/sh\nexit 1")
    assert not proposed()


@on("sandbox")
def test_maven_can_download_in_what_init_proposes(shop):
    name = "<groupId>shop</groupId><artifactId>parent</artifactId><version>1</version>"
    start = "<project><modelVersion>4.0.0</modelVersion>"
    (shop.top / "remote/shop/parent/1").mkdir(parents=True)
    (shop.top / "remote/shop/parent/1/parent-1.pom").write_text(f"{start}{name}<packaging>pom</packaging></project>")
    remote = f"<repository><id>central</id><url>{(shop.top / 'remote').as_uri()}</url></repository>"
    own = f"<artifactId>cart</artifactId><packaging>pom</packaging><repositories>{remote}</repositories>"
    shop.write("pom.xml", f"{start}<parent>{name}</parent>{own}</project>")
    shop.git("add", "."), shop.git("commit", "-qm", "maven"), (shop.root / "paneward.toml").unlink()
    shop.env["XDG_CACHE_HOME"] = str(shop.top / "my caches")
    shop.program("claude", "#!/bin/sh")

    assert '\nkind = "sandbox"' in shop.run("init").stdout
    findings = json.loads(shop.run("doctor", "--json", code=None).stdout)["findings"]
    assert [each["level"] for each in findings if each["topic"] == "checks"] == ["ok"], findings


@on("sandbox")
def test_bundler_can_install_a_gem_beside_those_of_the_machine(shop):
    shop.write("tiny.gemspec", 'Gem::Specification.new("tiny", "1") { |it| it.summary = it.author = "Tiny" }')
    shop.write("Gemfile", 'gem "tiny"\ngem "rake"'), (shop.root / "vendor/cache").mkdir(parents=True)
    shop.env["PATH"] = f"{tools()}/ruby/bin:{shop.env['PATH']}"
    build = ["gem", "build", "--silent", "--output=vendor/cache/tiny-1.gem", "tiny.gemspec"]
    subprocess.run(build, cwd=shop.root, env=shop.env, check=True)
    shop.git("add", "Gemfile", "vendor"), shop.git("commit", "-qm", "gems")
    shop.settle('hooks.setup = "bundle install --local"')

    assert "✓ setup" in shop.run("doctor").stdout


@on("sandbox")
def test_a_folder_on_path_that_cannot_be_entered_is_passed_over(shop):
    (closed := shop.top / "closed").mkdir(mode=0)
    env = {"PATH": f"{shop.env['PATH']}:{closed}/bin", "XDG_RUNTIME_DIR": f"{closed}/run"}  # As `su` leaves them.
    assert "the sandbox starts" in shop.run("doctor", "--quick", env=env).stdout
    closed.rmdir()


@on("docker", long=CONTAINERS)
def test_doctor_finds_a_container_whose_user_cannot_write(shop):
    shop.configure(f'{shop.table}\nargs = ["--user=1234"]', agent='command = ["sh"]')
    assert "cannot write" in shop.run("doctor", "--quick", code=2).stdout


@on("docker", "rootless_docker", long=CONFINED)
def test_the_memory_of_the_agent_itself_is_measured(shop):
    (shop.trace / "large").write_text("x" * 150_000_000)
    shop.task("1", 'held=$(cat "$TRACE/large"); touch "$TRACE/holds"; hang')
    shop.start()
    wait_for((shop.trace / "holds").exists, shop.output), shop.wait_running("1")
    area = find_area(shop.root)
    token = FileStore(area).load().issues["1"].run.token

    assert asyncio.run(open_runner(area, shop.env).memory([token])).used[token] > 150_000_000
