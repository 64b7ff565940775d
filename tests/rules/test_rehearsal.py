"""What doctor makes of a rehearsal."""

import pytest

from paneward.core.model.outcomes import Ran
from paneward.core.rules.rehearsal import of_check, source_files


@pytest.mark.parametrize(
    ("command", "status", "output", "level", "without_worktrees"),
    [
        ("pytest", 0, "3 passed", "ok", "ok"),
        ("pytest", 0, "sh: 1: frob: not found\n3 passed", "ok", "ok"),
        ("pytest", 1, "E  ModuleNotFoundError: No module named 'shop'", "warning", "warning"),
        ("pytset -q", 127, "sh: 1: pytset: not found", "problem", "problem"),
        ("pytset | tee log", 0, "sh: line 1: pytset: command not found", "problem", "problem"),
        (".venv/bin/pytest", 127, "sh: .venv/bin/pytest: No such file or directory", "problem", "warning"),
        ("./check", 126, "sh: 1: ./check: Permission denied", "problem", "warning"),
        ("make test", 2, "make: *** [Makefile:2: test] Error 127", "problem", "warning"),
        ("make test", 2, "make: *** [Makefile:2: test] Error 1", "warning", "warning"),
        ("make tset", 2, "make: *** No rule to make target 'tset'.  Stop.", "problem", "warning"),
        ("python -m pytset", 1, "/usr/bin/python3: No module named pytset", "problem", "warning"),
        ("npm run tset", 1, 'npm error Missing script: "tset"', "problem", "warning"),
    ],
)
def test_not_found_is_a_problem_and_red_a_warning(command, status, output, level, without_worktrees):
    ran = Ran(command, f"exited with status {status}" * bool(status), output, status)
    assert [of_check(ran, 1, "main", in_worktrees=each).level for each in (True, False)] == [level, without_worktrees]


def test_tests_and_what_starts_them_are_not_emptied():
    source = ["src/shop/cart.py", "web/latest.ts", "cart.go", "src/Contest.java"]
    kept = ["tests/cart.py", "test_cart.py", "conftest.py", "cart_test.go", "web/cart.spec.ts", "src/CartTest.java"]
    kept += ["vite.config.ts", "ci/check.py", "ci/all.sh", "Makefile", "README.md", ".github/x.js"]
    assert source_files(source + kept, ["python ./ci/check.py -q"]) == source
    assert source_files(["bin/shop", "Makefile", "test.sh", ""], ["make"]) == ["bin/shop"]
