"""Whether a change may have brought a test that stands inside a source file, on real git."""

import asyncio

import pytest

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.splitting import split
from tests.adapters.test_same_lines import commit

DOCTEST = 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'
RUST = "fn one() {}\n#[cfg(test)]\nmod tests {\n\n\n}\n"


@pytest.mark.parametrize(
    ("name", "before", "after", "may_have"),
    [
        ("a.py", DOCTEST, DOCTEST + "def two():\n    return 2\n", False),
        ("a.py", DOCTEST, DOCTEST.replace("return 1", "return 2"), False),
        ("a.py", DOCTEST, DOCTEST.replace("1", "2"), True),
        ("a.py", "", DOCTEST, True),
        ("a.rs", RUST, RUST.replace("\n\n\n", "\n\n    check();\n"), True),
    ],
)
def test_a_doctest_counts_only_if_the_change_touches_it(project, name, before, after, may_have):
    old, new = commit(project, {name: before}), commit(project, {name: after})
    assert asyncio.run(split(Git(project.root, project.env), old, new)).has_inline_tests is may_have
