"""What the alert dialog says."""

from collections.abc import Iterator

from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.delivery import HoldsDropped, Unpushed
from paneward.core.model.issue import Issue
from paneward.core.model.text import tail
from paneward.core.rules.lifecycle.timeouts import on_timeout, seconds_left
from paneward.core.views.overview import Waiting
from paneward.tui.control.view import View
from paneward.tui.text.lines import Line, fit, line, span, wrap
from paneward.tui.text.marks import minutes, names
from paneward.tui.widgets.facts import fact_lines, last_commit
from paneward.tui.widgets.merge_facts import Fact, flag_facts
from paneward.tui.widgets.preview import subject_title


def alert_text(view: View, waiting: Waiting, width: int, height: int) -> list[Line]:
    """`height` is the terminal's. The agent's screen gets what the rest leaves."""
    room = height - 4 - (2 if height >= 20 else 0)
    pause: list[Line] = [()] if height >= 20 else []
    top = [fit(subject_title(view, waiting.subject), width), *wrap(waiting.alert.reason, width, "yellow")[:3], *pause]
    retry = wrap(effect, width) if (effect := _retry_effect(view, waiting)) else []
    countdown = [*pause, *retry, *wrap(_countdown(view, waiting), width, "bold")]
    facts = fact_lines(_facts(view, waiting), width)[: max(room - len(top + countdown), 0)]
    room = min(room - len(top + facts + countdown + pause), 16)
    screen = _screen(view, waiting, width - 2)[-room:] if room > 0 else []
    quoted = [(span("▏ ", "dim"), *row) for row in screen]
    return top + facts + (pause + quoted if quoted else []) + countdown


def _facts(view: View, waiting: Waiting) -> Iterator[Fact]:
    issue, pull = waiting.issue, waiting.pull
    if isinstance(issue, Issue):
        yield from flag_facts(issue)
    if issue and issue.tries.attempt:
        pane = issue.pane or (f"closed; the {view.batch.noun} is parked" if issue.phase is Phase.PARKED else "closed")
        yield "Pane", f"{pane} · attempt {issue.tries.attempt} · alert raised {_age(view, waiting)} ago", ""
        yield "Commit", last_commit(view, issue), ""
    if waiting.blocks:
        yield "Holds up", names(waiting.blocks), ""
    if pull and pull.standing:
        yield "Next", pull.standing.next, ""
        yield "Link", pull.facts.url if pull.facts else "", "blue"


def _retry_effect(view: View, waiting: Waiting) -> str:
    """The way on, where that is not simply a new attempt."""
    issue, base = waiting.issue, view.batch.base
    if waiting.alert.kind is AlertKind.BUDGET:
        return "Raise the limit in paneward.toml, and its session goes on by itself."
    if waiting.alert.kind is AlertKind.CHANGED:
        return "Retry accepts this change, and starts the agent with it."
    if not isinstance(issue, Issue) or waiting.subject != issue.id or not issue.is_final or issue.phase:
        return ""
    if issue.job and issue.fault:
        return "Retry runs the step that failed again. The work stays as it is."
    if isinstance(issue.delivery, HoldsDropped):
        return f"Retry carries only this task's own commits over to {base}, and checks them again."
    if isinstance(issue.delivery, Unpushed):
        return "Retry pushes the same work again, so first fix what refused it. No agent runs."
    if waiting.alert.kind is AlertKind.BASE:
        return f"Retry checks {base} afresh, and the merges go on if it passes. No agent runs."
    return ""


def _age(view: View, waiting: Waiting) -> str:
    return minutes(view.now - waiting.alert.raised_at)


def _screen(view: View, waiting: Waiting, width: int) -> list[Line]:
    issue = waiting.issue
    text = waiting.alert.detail or (view.snapshot.screens.get(issue.id, "") if issue and issue.run else "")
    rows = []
    for row in tail(text, 16).splitlines():
        # Words are wrapped, so that all of a command can be read. An agent's rules and boxes are cut.
        rows += wrap(row, width) if any(map(str.isalnum, row)) else [fit(line(row[:width], "dim"), width)]
    return rows


def _countdown(view: View, waiting: Waiting) -> str:
    alert, left = waiting.alert, seconds_left(waiting.alert, view.config, view.now)
    if left is None or alert.countdown is None or waiting.issue is None:
        return "This waits for your answer."
    fate, time = on_timeout(waiting.issue, alert, view.config), f"{int(left) // 60}:{int(left) % 60:02}"
    if alert.countdown.stopped_at is not None:
        return f"The countdown is stopped, with {time} left until it is {fate}."
    return f"With no answer, it is {fate} in {time}."
