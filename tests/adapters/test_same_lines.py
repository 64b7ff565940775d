"""When a fix round leaves an approval standing, on real git."""

import asyncio

import pytest

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.same_lines import has_same_lines
from paneward.core.model.delivery import Approval

BEFORE = {"log": "# Log\n", "check.sh": "test -e a\ntest -e b\n"}
APPROVED = {"log": "# Log\n\n- mine\n- more\n", "check.sh": "test -e a\ntest -e b\nexit 0\n"}
BASE = {"log": "# Log\n\n- theirs\n"}


def commit(project, files):
    for name, text in files.items():
        project.write(name, text)
    project.git("add", "."), project.git("commit", "--allow-empty", "-qm", "x")
    return project.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("fixed", "is_same"),
    [
        ({"log": "# Log\n\n- theirs\n\n- mine\n- more\n"}, True),
        ({"log": "# Log\n\n- mine\n- more\n- theirs\n"}, True),
        ({"log": "# Log\n\n- mine\n- more\n"}, False),
        ({"log": "# Log\n\n- theirs\n- more\n- mine\n"}, False),
        ({"log": "# Log\n\n- theirs\n  - mine\n- more\n"}, False),
        ({"log": "# Log\n\n- theirs\n- mine\n"}, False),
        ({"log": "# Log\n\n- theirs\n- mine\n- more\n", "new": ""}, False),
        ({"log": "# Log\n\n- theirs\n- mine\n- more\n", "check.sh": "exit 0\n"}, False),
        ({"log": "# Log\n\n- theirs\n- mine\n- more\n", "check.sh": "exit 0\ntest -e a\ntest -e b\n"}, False),
    ],
)
def test_only_the_context_of_its_lines_may_change(project, fixed, is_same):
    start, approved = commit(project, BEFORE), commit(project, APPROVED)
    project.git("reset", "-q", "--hard", start)
    base = commit(project, BASE)
    project.git("merge", "-q", "--no-edit", "-s", "ours", approved)
    head = commit(project, APPROVED | fixed)
    git = Git(project.root, project.env)
    assert asyncio.run(has_same_lines(git, Approval(approved, start), base, head)) is is_same
    assert not asyncio.run(has_same_lines(git, Approval(approved), base, head))


def test_lines_that_have_left_the_base_are_not_the_tasks_own_approved_ones(project):
    first, dropped, approved = commit(project, BEFORE), commit(project, {"secret": "x"}), commit(project, APPROVED)
    assert not asyncio.run(has_same_lines(Git(project.root, project.env), Approval(approved, dropped), first, approved))


@pytest.mark.parametrize(
    ("fixed", "is_same"),
    [
        ("def\ncheck\nreturn\na\nb\ntheirs\nmine\n", True),
        ("def\ncheck\nreturn\na\nb\nmine\ntheirs\n", True),
        ("def\nreturn\ncheck\na\nb\ntheirs\nmine\n", False),
        ("def\ncheck\nreturn\nmine\na\nb\ntheirs\n", False),
    ],
)
def test_a_conflict_in_one_place_lets_no_line_move_to_another(project, fixed, is_same):
    start = commit(project, {"f": "def\nreturn\na\nb\n"})
    approved = commit(project, {"f": "def\ncheck\nreturn\na\nb\nmine\n"})
    project.git("reset", "-q", "--hard", start)
    base, head = commit(project, {"f": "def\nreturn\na\nb\ntheirs\n"}), commit(project, {"f": fixed})
    assert asyncio.run(has_same_lines(Git(project.root, project.env), Approval(approved, start), base, head)) is is_same
