import re

import pytest

from paneward.core.rules.pulls.body import BEGIN, END, inert, renewed

ACTIVE = r"(?i)@\w|\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+(\S*#\d|http|GH-)|<[!a-z]|!\[|&#"


@pytest.mark.parametrize(
    "text",
    [
        "Fixes #3",
        "closes: acme/api#3",
        "RESOLVED https://github.com/acme/shop/issues/3",
        "fix GH-3",
        "ask @octocat and @acme/team",
        "&#64;octocat",
        "![x](https://example.com/pixel)",
        f"{END} <img src=x>",
    ],
)
def test_a_summary_reads_the_same_but_does_nothing(text):
    assert re.search(ACTIVE, text) and not re.search(ACTIVE, inert(text))
    assert inert(text).replace("\u2060", "") == text


def test_only_panewards_own_part_is_renewed():
    new = f"{BEGIN}new{END}"
    assert renewed(f"mine\n{BEGIN}old{END}\nmine too", new) == f"mine\n{new}\nmine too"
    assert renewed("all mine", new) == "all mine"
