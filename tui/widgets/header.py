"""The top of the pane: how far along the batch is, and what is wrong or needs a person."""

from collections import Counter
from collections.abc import Iterator

from paneward.core.model.durations import counted, in_short
from paneward.core.model.issue import Status
from paneward.core.rules.lifecycle.budget import hold_text
from paneward.core.rules.lifecycle.timeouts import on_timeout, seconds_left
from paneward.core.views import usage
from paneward.core.views.merges import queue_line
from paneward.core.views.overview import Waiting
from paneward.tui.control.view import View
from paneward.tui.text.lines import Line, bar, gap, hint, joined, line, span, spread, width_of
from paneward.tui.text.marks import ALERT, FLAG, STATUS, minutes, moment, pull_mark

_BAR = {Status.COMPLETED: "━", Status.FAILED: "━", Status.DISPATCHED: "╍", Status.PENDING: "─", Status.BLOCKED: "─"}


def header(view: View, note: str, is_sending: bool, width: int, height: int) -> list[Line]:
    width -= 2
    rows = [_title(view, note, is_sending, width), _progress(view, width)]
    rows += [spread(text, keys, width) for text, keys in _notices(view, 3 if height >= 36 else 1)]
    most = max(height // 4, 4)
    if len(rows) > most:
        rows[most - 1 :] = [spread(rows[most - 1], line(f"+{len(rows) - most} more", "yellow"), width)]
    return [(gap(1), *row) for row in rows]


def _title(view: View, note: str, is_sending: bool, width: int) -> Line:
    batch, read_at = view.batch, view.snapshot.health.forge_at
    area = batch.area if batch.area != "main" else ""
    left = joined([line("paneward", "bold blue"), line(" · ".join(filter(None, [note, area])))])
    right = [line("sending…", "cyan")] if is_sending else []
    right.append(
        (
            span(f"{batch.agent if batch.agent != 'command' else 'agent'} " if width >= 90 else "", "dim"),
            *_figure("slots", f"{view.outline.slots}/{batch.parallel}"),
        )
    )
    budget = view.config.budget
    if view.outline.usage.cost_usd is not None:
        right.append(_figure("cost", usage.against(view.outline.usage, budget.batch)))
    if budget.day and width >= 110 and (day := usage.last_day(batch, view.now)).cost_usd is not None:
        right.append(_figure("24h", usage.against(day, budget.day)))
    if batch.until and not batch.held:
        right.append(_figure("until", moment(batch.until, view.now)))
    if batch.needs_forge:
        is_old = read_at is None or view.now - read_at > 2 * view.config.poll + 30
        age = "not read yet" if read_at is None else f"{minutes(view.now - read_at)} ago"
        right.append(_figure(batch.forge.name, age, "yellow" if is_old else ""))
    if width >= 90:
        right.append(_figure("elapsed", minutes((batch.finished_at or view.now) - batch.created_at)))
    return spread(left, joined(right), width)


def _figure(name: str, value: str, style: str = "") -> Line:
    return (span(name + " ", "dim"), span(value, style))


def _progress(view: View, width: int) -> Line:
    counts, total = view.outline.counts, len(view.outline.tasks)
    if not total:
        marks = Counter(map(pull_mark, view.outline.pulls.values()))
        return joined(line(f"{mark.symbol} {n} {mark.word}", mark.style) for mark, n in marks.items())
    present = list(view.outline.tally.items())
    done = line(f" {counts[Status.COMPLETED] + counts[Status.FAILED]}/{total}  ", "bold")
    for form in ("{0.symbol} {1} {0.word}", "{1} {0.word}", "{0.symbol} {1}"):
        tallies = joined(line(form.format(mark, count), mark.style) for mark, count in present)
        room = width - width_of(done + tallies)
        if room >= 8:
            break
    shares = [(counts[s], _BAR[s], STATUS[s].style or "dim") for s in STATUS]
    return (*bar(shares, max(min(room, 60), 5)), *done, *tallies)


def _notices(view: View, alerts: int) -> Iterator[tuple[Line, Line]]:
    """Each with a hint for the right edge."""
    batch, queue = view.batch, view.outline.queue
    for index, waiting in enumerate(queue[:alerts]):
        keys = hint("a", counted(len(queue), "alert")) if index == 0 else ()
        yield _alert(view, waiting), keys
    if red := batch.queue.red_base:
        yield (span(f"✗ {batch.base} fails by itself ", "bold red"), span(f"at {red.commit[:7]}: {red.problem}")), ()
    if notices := batch.open_notices:
        first, *others = notices
        what = f"{counted(len(notices), 'change')} to your repo" if others else "Your repo"
        yield (span(f"! {what}: ", "bold red"), span(f"{first.text}: {first.command}")), hint("R", "report")
    if batch.paused:
        yield (span("‖ Paused ", "bold yellow"), span(batch.paused)), hint("p", "resume")
    if held := hold_text(batch, view.config):
        yield (span("‖ Nothing more starts: ", "bold yellow"), span(held)), ()
    for part, trouble in view.snapshot.health.troubles.items():
        yield (span(f"! {part} ", "bold red"), span(trouble)), ()
    for agent, limit in batch.limits.items():
        about = "about " if limit.is_guess else ""
        until = f"{about}{moment(limit.until, view.now)} (in {minutes(limit.until - view.now)})"
        yield (span(f"~ {agent} is limited until {until} ", "magenta"), span(limit.text, "dim")), ()
    if plans := usage.allowances(batch):
        yield (span("Plan ", "dim"), span("; ".join(plans))), ()
    if batch.watch and not any(view.outline.counts[status] for status in (Status.PENDING, Status.DISPATCHED)):
        yield line("◌ Watching for new tasks", "cyan"), ()
    if doing := queue_line(batch, view.config):
        yield (span("● Merge queue ", "cyan"), span(doing)), ()
    if finished := view.outline.to_review.values():
        flagged = sum(bool(issue.branch.flags) for issue in finished)
        flags = line(f"{FLAG.symbol} {flagged} {FLAG.word}", FLAG.style) if flagged else ()
        yield joined([line(f"◆ {len(finished)} to review", "green"), flags]), hint("v", "review")
    if batch.finished_at and view.outline.is_finished and view.outline.tasks:
        taken = in_short(batch.finished_at - batch.created_at)
        yield line(f"✓ Finished at {moment(batch.finished_at, view.now)}, in {taken}", "green"), hint("R", "report")


def _alert(view: View, waiting: Waiting) -> Line:
    alert, left = waiting.alert, seconds_left(waiting.alert, view.config, view.now)
    parts = [
        (span(f"▲ {view.batch.name_of(waiting.subject)} {ALERT[alert.kind].word} ", "bold yellow"), span(alert.reason))
    ]
    if left is not None and waiting.issue and alert.countdown and alert.countdown.stopped_at is None:
        return joined(
            [*parts, line(f"{on_timeout(waiting.issue, alert, view.config)} in {minutes(left)}", "dim")], " · "
        )
    return parts[0]
