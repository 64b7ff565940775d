import json

from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import find_area
from tests.project import wait_for


def test_only_real_conflicts_are_foreseen_and_no_worktree_changes(project):
    project.write("list", "".join(f"{number}\n" for number in range(20)))
    project.git("add", "."), project.git("commit", "-qm", "Add a list")
    edit = "sed 's/^{}$/{}/' list > new; mv new list"
    project.task("1", f"{edit.format(0, 'one')}; commit; ok")
    project.task("2", f'{edit.format(0, "two")}; touch "$TRACE/edited"; hang')
    project.task("3", f"{edit.format(19, 'far away')}; ok")
    project.task("4", f"{edit.format('one', 'builds on it')}; work README.md; ok", after=[1])
    project.start()
    project.wait(3, status="completed"), project.wait(4, status="completed")
    wait_for((project.trace / "edited").exists)
    project.write("README.md", "mine\n"), project.git("commit", "-qam", "Mine")
    found = json.loads(project.run("forecast", "--json").stdout)["conflicts"]
    assert [(each["issues"], each["files"]) for each in found] == [
        (["1", "2"], ["list"]),
        (["2", "4"], ["list"]),
        (["4"], ["README.md"]),
    ]
    assert project.git("status", "--porcelain", cwd=project.worktree(2)) == "M list"
    wait_for(lambda: len(FileStore(find_area(project.root)).load().forecast) == 3)
