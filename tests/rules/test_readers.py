"""Durations, frontmatter, selections and the config, as people type them."""

import math
import random

import pytest
import yaml

from paneward.core.model.durations import in_words, parse_duration
from paneward.core.model.errors import UserError
from paneward.core.parsing import frontmatter
from paneward.core.parsing.config_file import parse_config
from paneward.core.parsing.selection import numbers
from paneward.core.rules.lifecycle.verification import goal_verdict


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("10m", 600), ("7d", 604800), (" 1H 30 min ", 5400), ("0.5s", 0.5), ("Never", math.inf)]
    + [(text, None) for text in ("", "10", "ten", "-5m", "1,5h", "5 months", "1e3s", "5m!", "m5")],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_a_duration_is_the_sum_of_its_parts_and_reads_back_from_words():
    rng, units = random.Random(3), {"s": 1, "m": 60, "h": 3600, "d": 86400}
    for _ in range(500):
        parts = [(rng.randrange(500), unit) for unit in rng.sample(list(units), rng.randint(1, 4))]
        total = sum(number * units[unit] for number, unit in parts)
        assert parse_duration(rng.choice(["", " "]).join(f"{number}{unit}" for number, unit in parts)) == total
        assert total * 2 / 3 <= parse_duration(in_words(total)) <= total


@pytest.mark.parametrize(
    ("text", "problem", "needs_person"),
    [
        ("---\nstatus: ACTIVE\n---\n", "", False),
        ('\n--- \r\nStatus: "active" # done\r\n---', "", False),
        ("---\nnote: |\n  ---\n  status: NO\nstatus: ACTIVE\n---\n", "", False),
        ("---\nstatus: FUTURE\n---\nstatus: ACTIVE\n---\nstatus: ACTIVE\n---", "has status FUTURE, not ACTIVE", False),
        ("---\nstatus: INACTIVE\n---\n", "has status INACTIVE", False),
        (None, "is missing", True),
        ("# Goal\n---\nstatus: ACTIVE\n---\n", "has no frontmatter", True),
        ("---\nstatus: ACTIVE\n", "never ends", True),
        ("---\nstatus: ACTIVE\ntitle: a: b\n---\n", "not valid YAML (line 3", True),
        ("---\n- status\n---\n", "not valid YAML", True),
        ("---\nmeta:\n  status: ACTIVE\n---\n", "has no status", True),
        ("---\n---\n", "has no status", True),
    ],
)
def test_the_goal_files_status(text, problem, needs_person):
    verdict = goal_verdict("GOAL.md", text, ("ACTIVE",))
    assert problem in verdict.problem and bool(problem) == bool(verdict.problem) != bool(verdict.evidence)
    assert verdict.needs_person == needs_person


def test_frontmatter_round_trips_whatever_the_body_and_never_crashes():
    rng = random.Random(4)
    pieces = [
        "---",
        "\n",
        "\n",
        "status: X",
        ": ",
        "[",
        "{",
        "&a ",
        "*a",
        "!!int ",
        "'",
        '"',
        "\t",
        "é",
        "- ",
        "? ",
        "\0",
        "%",
    ]
    for _ in range(500):
        value, body = ("".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(2))
        assert frontmatter.split(f"---\n{yaml.safe_dump({'status': value})}---\n{body}") == ({"status": value}, body)
        verdict = goal_verdict("GOAL.md", f"---\n{value}\n---\n{body}", ("ACTIVE",))
        assert verdict.problem.startswith("GOAL.md ")


def test_issues_as_typed():
    words = ["12", "#13,", "14-16", "15,20", "https://github.com/Acme/shop/issues/21#issuecomment-3", "acme/shop#22"]
    assert numbers(words, "acme/shop") == {
        12: True,
        13: True,
        14: False,
        15: True,
        16: False,
        20: True,
        21: True,
        22: True,
    }
    for word, message in {"9-3": "backwards", "1-999999999": "5,000", "a/b#1": "is in a/b", "1.5": "no issue"}.items():
        with pytest.raises(UserError, match=message):
            numbers([word], "acme/shop")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[stal]\nafter = '1m'", "stal is not a setting; did you mean stall?"),
        ("[stall]\nparallel = 2", "did you mean parallel, above the first [table]?"),
        ("auto_retries = 2", "did you mean alerts.auto_retries?"),
        ('parallel = "3"', 'parallel is "3"; write a whole number from 1 up, without quotes'),
        ("parallel = 0", "from 1 up"),
        ("parallel = true", "from 1 up"),
        ("poll = 30", 'poll is 30; write a duration such as "10m"'),
        ('poll = "never"', 'write a duration such as "30s"'),
        ('merge = "yes"', '"ask" or "auto" or "never"'),
        ('worktrees = "false"', "true or false"),
        ('agent = "claude"', "write a table: [agent], with a key such as name"),
        ('[agent]\ncommand = "sh a.sh"', 'such as ["sh", "a.sh"]'),
        ('[verify]\ncommands = "make test"', 'such as ["make test"]'),
        ('copy = ["../secret"]', "a path inside the repo"),
        ('area = "../x"', "no usable name"),
        ('areas.client.pth = "c"', "areas.client.pth is not a setting"),
        ("merge = “auto”", "curly quotes"),
        ("merge = auto\n", "line 1"),
    ],
)
def test_a_config_error_names_the_key_and_the_next_step(text, message):
    with pytest.raises(UserError) as error:
        parse_config(text)
    assert message in str(error.value)


@pytest.mark.slow
@pytest.mark.parametrize("value", ["[" * 100_000, "\n " + "- " * 50_000, "[" + "a," * 50_000 + "]"], ids=len)
def test_frontmatter_that_would_take_long_to_parse_is_refused(value):
    with pytest.raises(frontmatter.FrontmatterError, match="too long or nested too deeply"):
        frontmatter.split(f"---\nkey: {value}\n---\n")
