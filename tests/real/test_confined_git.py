"""What passes between a confined worktree's private git folder and the real one, and what must not."""

import shutil

import pytest

from tests.fakes.github import FakeGitHub
from tests.project import wait_for
from tests.real.engines import tools
from tests.real.runners import CONTAINERS, on

BRANCH = "paneward/main/1"


def start_until_paused(shop, before, after):
    """Start an agent that waits between these two scripts, for `shop.open_gate("1")`."""
    shop.task("1", f'set -e\n{before}\ntouch "$TRACE/paused"; gate\n{after}\nok')
    engine = shop.start()
    wait_for((shop.trace / "paused").exists, shop.output)
    return engine


def collect_garbage(shop):
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "--quiet", "--prune=now")


def files_on(shop, branch):
    shop.git("fsck", "--strict", "--full")
    return set(shop.git("diff", "--name-only", "main", branch).split())


@on("sandbox", long=["docker"])
def test_the_stash_and_the_config_stay_private(shop):
    shop.write("README.md", "the user's"), shop.git("stash")
    before = shop.git("rev-parse", "stash"), (shop.root / ".git/config").read_text()
    shop.task(
        "1",
        """
        git stash pop && exit; work README.md one; git stash
        git config user.name Agent; git config core.hooksPath /nowhere; touch "$TRACE/gate-2"
        gate; git stash pop; ok
        """,
    )
    shop.task("2", 'gate; git stash pop && exit; work name "$(git config user.name)"; touch "$TRACE/gate-1"; ok')
    shop.run_tasks()

    assert (shop.git("rev-parse", "stash"), (shop.root / ".git/config").read_text()) == before
    assert len(shop.git("stash", "list").splitlines()) == 1
    assert shop.git("show", f"{BRANCH}:README.md") == "one"
    assert shop.git("log", "-1", "--format=%an", BRANCH) == "Test"
    assert (files_on(shop, "paneward/main/2"), shop.git("show", "paneward/main/2:name")) == ({"name"}, "Test")


@on("sandbox", long=["rootless_docker"])
def test_gc_takes_nothing_that_the_agent_has_put_aside(shop):
    collect_garbage(shop)
    engine = start_until_paused(
        shop,
        """
        git switch -qc side; work aside aside; commit; git switch -q -
        work stashed stashed; git add stashed; git stash -q; work first first; commit
        """,
        "git merge -q --no-edit side; git stash pop -q; commit",
    )
    shop.run("diff", "1")  # paneward reads the worktree.
    collect_garbage(shop), shop.open_gate("1"), shop.finish(engine)

    assert files_on(shop, BRANCH) == {"aside", "stashed", "first"}


@on("sandbox")
@pytest.mark.parametrize("use", ["git merge -q --no-ff --no-edit spare", "git checkout spare -- spared"])
def test_gc_takes_nothing_that_the_agent_uses_of_a_deleted_branch(shop, use):
    for name in ("spare", "unused"):
        shop.git("switch", "-qc", name, "main"), shop.write(f"{name}d", name)
        shop.git("add", "."), shop.git("commit", "-qm", name)
    unused = shop.git("rev-parse", "HEAD")
    shop.git("switch", "-q", "main")
    engine = start_until_paused(shop, "work first; commit", f"{use}; git log --all --stat > /dev/null")
    shop.git("branch", "-D", "spare", "unused")
    collect_garbage(shop), shop.open_gate("1"), shop.finish(engine)

    assert files_on(shop, BRANCH) == {"first", "spared"}
    assert unused not in shop.git("cat-file", "--batch-all-objects", "--batch-check")


@on("sandbox")
def test_a_commit_that_arrived_while_gc_was_pruning_is_made_whole_again(shop):
    engine = start_until_paused(shop, "work first; commit", "work second; commit")
    shop.run("diff", "1")
    # As gc sees it if it listed what to keep a moment before the branch moved.
    ref, index = shop.root / ".git/refs/heads" / BRANCH, shop.root / ".git/worktrees/1/index"
    tip, _ = ref.read_text(), index.rename(shop.top / "index")
    shop.git("update-ref", f"refs/heads/{BRANCH}", "main"), collect_garbage(shop)
    ref.parent.mkdir(parents=True, exist_ok=True), ref.write_text(tip), (shop.top / "index").rename(index)
    shop.open_gate("1"), shop.finish(engine)

    assert files_on(shop, BRANCH) == {"first", "second"}


@on("sandbox")
def test_after_gc_clean_still_keeps_a_worktree_with_a_stash(shop):
    shop.task("1", "work README.md; git stash -q; ok")
    shop.run_tasks(), collect_garbage(shop)

    assert "left a stash" in shop.run("clean").stdout


def use_lfs(shop, text=""):
    """With one large file in the base, and the filter in settings that a container does not see."""
    program = shutil.copy(tools() / "git-lfs/usr/bin/git-lfs", shop.bin)
    shop.settle(text, more=f'args = ["--volume={program}:/bin/git-lfs:ro"]' if shop.kind in CONTAINERS else "")
    shop.git("config", "--global", "include.path", shop.top / "lfs.gitconfig")
    shop.git("lfs", "install", "--local")
    filters = shop.git("config", "--local", "--get-regexp", "^filter").splitlines()
    shop.git("config", "--remove-section", "filter.lfs")
    for line in filters:
        shop.git("config", "--file", shop.top / "lfs.gitconfig", *line.split(" ", 1))
    shop.git("lfs", "track", "*.bin"), shop.write("old.bin", "old and large\n")
    shop.git("add", "."), shop.git("commit", "-qm", "large")


@pytest.mark.parametrize(
    ("kind", "storage"),
    [
        ("sandbox", "../../storage"),
        ("rootless_docker", ""),
        *(pytest.param(kind, "", marks=pytest.mark.long) for kind in ("sandbox", "podman", "docker")),
    ],
)
def test_lfs_files_can_be_read_and_land_whole(shop, storage):
    if storage:
        shop.git("config", "lfs.storage", storage)
    use_lfs(shop, 'merge = "auto"\nverify.commands = ["grep -q large new.bin"]')
    shop.task("1", 'rm old.bin; git restore old.bin || exit; work new.bin "new, $(cat old.bin)"; commit; ok')
    shop.run_tasks(), shop.run("clean")

    assert shop.git("show", "main:new.bin").startswith("version https://git-lfs")
    assert (shop.root / "new.bin").read_text() == "new, old and large\n"
    assert len(shop.git("worktree", "list").splitlines()) == 1
    assert shop.git("status", "--porcelain") == ""
    shop.git("lfs", "fsck")


@on("sandbox", long=["docker"])
def test_lfs_files_are_uploaded_with_the_branch(shop):
    use_lfs(shop, 'poll = "0.3s"')
    with FakeGitHub(shop.top / "origin.git") as hub:
        shop.git("remote", "add", "origin", (shop.top / "origin.git").as_uri())
        shop.git("push", "-q", "origin", "main")
        shop.env |= hub.env()
        hub.add_issue(1, "Add a picture")
        shop.script("1", "work new.bin picture; commit; ok")
        shop.start("run", "1")
        issue = wait_for(lambda: (issue := shop.issues().get("1")) and issue["pr"] and issue, shop.output)

    shop.git("clone", "-q", "--branch", issue["branch"], (shop.top / "origin.git").as_uri(), shop.top / "clone")
    assert (shop.top / "clone/new.bin").read_text() == "picture\n"


@on("docker")
def test_an_image_without_lfs_is_refused_for_a_repo_that_uses_it(shop):
    use_lfs(shop), shop.settle()
    assert "git-lfs is not found in the container" in shop.run("doctor", "--quick", code=2).stdout


@on("sandbox", long=["docker"])
def test_a_repo_with_reftables_works(shop):
    (shop.bin / "git").symlink_to(tools() / "new-git/bin/git")
    shop.git("refs", "migrate", "--ref-format=reftable")
    shop.settle('merge = "auto"\nverify.commands = ["true"]', writable=[shop.bin])
    shop.task("1", 'gate; test -z "$(git log --all main 2>&1 >/dev/null)" && work shared one && commit && ok')
    shop.task("2", "work shared two; commit; touch $TRACE/gate-1; gate; ok")
    shop.script("2.resume", "git rev-parse -q --verify MERGE_HEAD && work shared both && commit resolved; ok")
    engine = shop.start()
    wait_for((shop.root / "shared").exists, shop.output)
    shop.open_gate("2"), shop.finish(engine)

    assert (shop.root / "shared").read_text() == "both\n"
    assert {"work on 1", "work on 2", "resolved"} <= set(shop.git("log", "--format=%s").splitlines())
    shop.git("fsck", "--strict")


@on("sandbox")
def test_what_a_killed_git_left_in_the_view_stops_neither_paneward_nor_the_next_agent(shop):
    shop.task("1", "git switch -qc side; work aside; commit; git switch -q - && work kept && commit && ok")
    shop.script(
        "1.1",
        """
        cd "$(git rev-parse --git-common-dir)"; mkdir -p objects/ab refs/heads/paneward/main
        empty=cdefabcdefabcdefabcdefabcdefabcdefabcd; touch objects/ab/$empty; echo ab$empty > refs/heads/broken
        touch worktrees/1/index.lock worktrees/1/HEAD.lock refs/heads/paneward/main/1.lock
        """,
    )
    shop.run_tasks()

    assert files_on(shop, BRANCH) == {"kept"}


@on(long=["sandbox"])
@pytest.mark.parametrize(
    "options",
    [
        ["--depth=1"],
        ["--filter=blob:none", "--sparse", "--config=index.sparse=true"],
        ["--config=core.splitIndex=true"],
    ],
)
def test_staged_and_committed_work_arrives_in_each_kind_of_clone(shop, options):
    shop.write("far/away", "away"), shop.git("add", "."), shop.git("commit", "-qm", "second")
    shop.git("config", "uploadpack.allowFilter", "true")
    origin = shop.root.rename(shop.top / "origin")
    shop.git("clone", "-q", *options, origin.as_uri(), shop.root, cwd=shop.top), shop.settle()
    engine = start_until_paused(shop, "work first first; commit; work staged staged; git add staged", "rm staged")
    collect_garbage(shop), shop.run("diff", "1")

    assert shop.git("show", ":staged", cwd=shop.worktree("1")) == "staged"
    shop.open_gate("1"), shop.finish(engine)
    assert "first" in files_on(shop, BRANCH)
