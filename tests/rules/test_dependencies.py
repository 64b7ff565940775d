import json
import random
from pathlib import Path

import pytest

from paneward.core.parsing.dependencies import declared
from paneward.core.parsing.markdown import TooIntricateError

CASES = json.loads((Path(__file__).parents[1] / "data" / "dependencies.json").read_text())


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["name"])
def test_the_collected_forms(case):
    assert declared(case["body"], CASES["repo"]) == case["dependsOn"]


@pytest.mark.parametrize(
    ("body", "ids"),
    [
        ("Dependencies\n---\n1. #3\n2. #4", "3 4"),
        ("## 🔗 Dependencies\n| Issue | Why |\n|---|---|\n| #3 | schema |", "3"),
        ("**Dependencies**\n- #3\n\nLike #4.", "3"),
        ("Blocked by:\n- #3\n- #4\n\nSee #5", "3 4"),
        ("Depends on:\n#3\n#4", "3 4"),
        ("**Dependencies**\n\n#3, #4\n\nLike #5.", "3 4"),
        ("## Dependencies\n- Blocks:\n  - #4\n- #3", "3"),
        ("## Dependencies\n\n**Blocked by:**\n- #3\n\n**Blocks:**\n- #4", "3"),
        ("## Dependencies\n### Blocked by\n- #3\n### Blocks\n- #4", "3"),
        ("## Dependencies\n### Backend\n- #3\n### Related\n- #4\n## Notes\n#5", "3"),
        ("## Dependencies\nNone (see #4)", ""),
        ("## Dependencies\n- #3 (blocks #4)\n- #5: not started yet", "3 5"),
        ("## Dependencies\n- #3 (not merged), #5", "3 5"),
        ("## Dependencies\n- #4 depends on this", ""),
        ("## Dependencies\n- acme/api#4 depends on this", ""),
        ("Depends on #3, #4 depends on this", "3"),
        ("## Dependencies\n- Depends on: none, unlike #4", ""),
        ("Depends on #3; #4 builds on it", "3"),
        ("Depends on #3 for the parser & GH-4", "3 4"),
        ("Add the cart (depends on #3), then #4", "3"),
        ("This depends on #3, which requires a restart, and #4", "3 4"),
        (f"Depends on #3 {'for a reason ' * 6}and #4 comes later", "3"),
        ("Blocked by: 03, Task 4", ""),
        ("Depends on [#3](docs/plan.md)", "3"),
        ("Depends on [the schema](https://github.com/ACME/shop/issues/3#issuecomment-1)", "3"),
        ("Depends on <https://github.com/acme/api/pull/3>", "acme/api#3"),
        ("depends-on: acme/shop#03, GH-4", "3 4"),
        ("This issue depends on issue #3 (schema) and on #4; see also #5.", "3 4"),
        ("Depends on #3 for the parser, and #4 for the API.", "3 4"),
        ("Depends on #3 and blocks #4", "3"),
        ("Depends on #3, related to #4", "3"),
        ("Depends on\n#3", "3"),
        ("Depends on #3,\n#4", "3 4"),
        ("Depends\xa0on\xa0#3", "3"),
        ("- [ ] Depends on #3", "3"),
        ("It doesn't depend on #3, and is not blocked by #4.", ""),
        ("Not urgent. Depends on #3", "3"),
        ("#5 depends on #3", ""),
        ("Requires a change like #4 made.", ""),
        ("Write `Depends on #4`.\n\n    Depends on #5", ""),
        ("<!--\nDepends on #4\n-->", ""),
        ("<details>\n<summary>More</summary>\n\nDepends on #3\n</details>", "3"),
        ("## Dependencies\n- colours #336699 and #12abef", ""),
    ],
)
def test_more_forms(body, ids):
    assert declared(body, "acme/shop") == ids.split()


@pytest.mark.parametrize(
    ("body", "ids"),
    [
        ("Depends on: setup, `api` and #3", "setup api 3"),
        ("## Dependencies\n- setup (first)\n- api keys from a vault", "setup"),
        ("Add the cart (depends on setup)", "setup"),
        ("Requires setup of a database.", ""),
        ("Requires 3 reviewers.", ""),
        ("Depends on: [the API](api.md)", "api.md"),
    ],
)
def test_tasks_by_name(body, ids):
    assert declared(body, names={"setup", "api", "api.md", "3"}) == ids.split()


def test_noise_round_a_declaration_changes_nothing():
    rng = random.Random(1)
    noise = [
        "Closes #90.",
        "```\nDepends on #91\n```",
        "<!-- Requires #92 -->",
        "~~Depends on #93~~",
        "# Notes\nSee #94",
    ]
    for _ in range(300):
        ids = [str(number) for number in rng.sample(range(1, 80), rng.randint(1, 4))]
        phrase = rng.choice(["Depends on", "**Blocked by:**", "REQUIRES:", "- depends upon"])
        blocks = [*rng.choices(noise, k=3), f"{phrase} " + rng.choice([", ", " and ", " "]).join(f"#{i}" for i in ids)]
        rng.shuffle(blocks)
        assert declared("\n\n".join(blocks).replace("\n", rng.choice(["\n", "\r\n"]))) == ids


def test_any_text_gives_only_numbers_that_it_holds():
    rng = random.Random(2)
    pieces = [
        "depends on",
        "## Dependencies",
        "#",
        "7",
        "42",
        "\n",
        "\n\n",
        " ",
        "- ",
        "`",
        "~~",
        "[",
        "](",
        ")",
        ",",
        "|",
        "<",
        "\0",
    ]
    for _ in range(1500):
        body = "".join(rng.choices(pieces, k=rng.randrange(30)))
        assert all(found in body for found in declared(body))


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["[", "![[", "[a](", "*a ", "An ordinary line of a long log, with a [tag] in it.\n"])
def test_a_megabyte_beside_a_declaration_is_read(noise):
    assert declared("Depends on #3\n\n" + noise * (1_000_000 // max(len(noise), 40))) == ["3"]


@pytest.mark.slow
@pytest.mark.parametrize("noise", ["![[" * 30 + "\n", "<!--" * 999 + "x\n", "- a\n", "> " * 9 + "\n", "\n"], ids=len)
def test_what_would_take_long_to_parse_is_refused(noise):
    with pytest.raises(TooIntricateError):
        declared("## Dependencies\na" + noise.replace("<", "a<") * (1_000_000 // len(noise)))


def test_a_batch_of_references_is_read_and_an_endless_list_is_refused():
    assert len(declared("## Dependencies\n" + "".join(f"- #{number}\n" for number in range(1, 5001)))) == 5000
    with pytest.raises(TooIntricateError):
        declared("## Dependencies\n" + ("," * 4000 + "a\n") * 10)
