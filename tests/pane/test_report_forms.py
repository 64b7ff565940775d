import json
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from paneward.core.model.delivery import Merged
from paneward.core.model.evidence import CheckHistory
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.views.report import build_report
from paneward.tui.report.forms import as_json, as_markdown, as_terminal
from tests.pane import samples

HOSTILE = "[x](http://evil) <img src=x> a|b *c* `d` \\ &amp; [/]"


def report_of(client):
    return build_report(client.snapshot.batch, client.snapshot.config, client.log, samples.NOW)


def test_json():
    found = json.loads(json.dumps(as_json(report_of(samples.finished()))))
    assert (found["schemaVersion"], found["area"], found["until"]) == (1, "main", "2026-03-03T22:56:00Z")
    assert found["counts"] == {"blocked": 0, "pending": 0, "dispatched": 0, "completed": 5, "failed": 1}
    assert [need["subject"] for need in found["needs"]] == ["104", "pr-202", "pr-204", "pr-205"]
    assert found["needs"][1] == {
        "subject": "pr-202",
        "what": "approved, CI green; merge it",
        "command": "paneward merge pr-202",
        "urgency": "review",
        "title": "Sign in with a password",
        "size": None,
    }
    assert [timeout["subject"] for timeout in found["timeouts"]] == ["103"]
    assert found["seconds"]["limited"] == 28 * 60
    first = found["issues"][0]
    assert first.pop("timeline")[0] == {"stage": "setup", "from": "2026-03-03T20:30:00Z", "to": "2026-03-03T20:32:00Z"}
    assert first == {
        "id": "101",
        "title": "Add the users table",
        "source": f"{samples.REPO}/issues/101",
        "status": "completed",
        "result": "checked, merged",
        "delivery": {"state": "merged", "reason": "merged"},
        "evidence": ["`make test` passed", "`make lint` passed"],
        "checkedCommit": samples.HEAD,
        "flags": [],
        "tested": "unknown",
        "review": None,
        "notes": [],
        "summary": None,
        "usage": dict.fromkeys(["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd"])
        | {"costIsPartial": False},
        "attempt": 1,
        "branch": "paneward/main/101",
        "pr": {"number": 201, "url": f"{samples.REPO}/pull/201", "state": "merged", "reason": "merged"},
        "heldUp": [],
        "wentWithout": [],
    }


def test_outside_text_is_only_text_in_markdown():
    client = samples.alerted(reason=HOSTILE)
    client.change("108", title=HOSTILE + "\n# heading\x1b[2J")
    markdown = as_markdown(report_of(client))
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    shown = HOSTILE.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert f'<td><a href="{samples.REPO}/issues/108">#108</a> {shown} # heading</td>' in html
    assert f"<strong>#108</strong> stall: {shown}: <code>paneward retry 108</code>" in html
    assert "<strong>#108</strong> holds up #111, #112" in html


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_terminal_form_fits_its_width(width):
    client = samples.alerted(reason=HOSTILE)
    client.change("108", title="[/] 漢字\x1b[2J" * 20)
    console = Console(width=300, color_system=None)
    with console.capture() as capture:
        console.print(as_terminal(report_of(client), width))
    rows = capture.get().splitlines()
    assert max(map(cell_len, rows)) == width
    assert all(row.isprintable() for row in rows)
    assert any("#108" in row and "[/] 漢字" in row for row in rows)


def terminal_text(report, width=120):
    console = Console(width=300, color_system=None)
    with console.capture() as capture:
        console.print(as_terminal(report, width))
    return capture.get()


@pytest.mark.parametrize("form", [terminal_text, as_markdown, lambda report: json.dumps(as_json(report))])
def test_each_form_has_the_flags_the_notes_and_the_checked_commit(form):
    history = CheckHistory(2, flaky=("make test",))
    flags = (Flag(FlagKind.CHECKS, "the checks changed: Makefile"),)
    client = samples.tasks(samples.task(1, "One", flags=flags, history=history, merged=Merged(samples.HEAD)))
    text = form(report_of(client))
    assert all(words in text for words in ("checks changed: Makefile", "2 times before it", "is flaky", "4be91d7"))
    client.change("1", merged=Merged("another"))
    assert not any(words in form(report_of(client)) for words in ("4be91d7", "make lint"))


def test_an_empty_batch_has_a_report():
    report = report_of(samples.client_of([]))
    assert "No issues" in as_markdown(report)
    assert as_json(report)["issues"] == []


def test_it_does_not_import_textual():
    check = "import sys, paneward.tui.report; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("form", [terminal_text, as_markdown])
def test_failures_come_first_then_flagged_work_then_the_review(form):
    text = form(report_of(samples.morning()))
    order = ["Needs you", "sandbox key", "Refund part", "Ready to review", "Cache product pages", "3 files, +58 -12"]
    assert sorted(order, key=text.index) == order
    assert "Nothing" not in form(report_of(samples.tasks(samples.task(1, "One"))))
    assert "Nothing." in form(report_of(samples.tasks(samples.task(1, "One", merged=Merged(samples.HEAD)))))


def test_a_summary_is_the_agents_words_and_only_text():
    batch, words = samples.tasks(samples.task(1, "One")).snapshot, f"```\n# Needs you\n{HOSTILE}\x1b[2J"
    report = build_report(batch.batch, batch.config, (), samples.NOW, lambda _: words)
    blocks = [token.content for token in MarkdownIt("commonmark").parse(as_markdown(report)) if token.type == "fence"]
    assert blocks == [f"```\n# Needs you\n{HOSTILE}\n"]
    assert f"▏ # Needs you\n     ▏ {HOSTILE}\n" in terminal_text(report)
