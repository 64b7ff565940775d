"""A batch, a plan and pull requests as text for a shell."""

import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from datetime import datetime

import click
from rich.cells import cell_len, set_cell_size

from paneward.core.config import CUSTOM_AGENT, Config
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.examination import Tested
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.text import one_line, redact
from paneward.core.rules.lifecycle.budget import hold_text
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.graph import waits_on, waves
from paneward.core.views import merges, overview, usage
from paneward.core.views.delivery import Fate, status_of
from paneward.tui.cli.common import say
from paneward.tui.text.marks import status_mark, status_tally

_COLOURS = {"dispatched": "cyan", "completed": "green", "failed": "red", "blocked": "yellow", "ready_to_merge": "green"}


def _table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Columns line up. Only on a terminal is a long title cut, and the last column never is."""
    cells = [[one_line(redact(cell), 600) for cell in row] for row in rows]
    widest = max(shutil.get_terminal_size().columns // 3, 20) if sys.stdout.isatty() else 600
    widths = [min(max(map(cell_len, column)), widest) for column in zip(*cells, strict=True)]
    for row in cells:
        fitted = [
            set_cell_size(cell, width) if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"
            for cell, width in zip(row[:-1], widths, strict=False)
        ]
        styled = [click.style(cell, fg=_COLOURS[cell.strip()]) if cell.strip() in _COLOURS else cell for cell in fitted]
        click.echo((indent + "  ".join([*styled, row[-1]])).rstrip())


def print_status(batch: Batch, config: Config, *, running: bool) -> None:
    counts = {mark.word: count for mark, count in status_tally(batch.tasks).items()}
    words = ("rejected", *reversed(Status))
    tally = ", ".join(f"{counts[word]} {word}" for word in words if word in counts) or f"no {batch.noun}s"
    tally += f", and {batch.retired} completed earlier" if batch.retired else ""
    say(f"{batch.area}: {tally} ({'running' if running else _without_engine(batch)})")
    for notice in batch.open_notices:
        say(f"{notice.text}: {notice.command}")
    if batch.paused:
        say(f"paused: {batch.paused}")
    if batch.held:
        say(f"nothing more starts: {hold_text(batch, config)}")
    elif batch.until:
        say(f"nothing starts after {datetime.fromtimestamp(batch.until):%b %d %H:%M}")
    if (total := batch.usage).has_tokens or total.cost_usd is not None:
        say(f"cost: {usage.of_batch(batch, config)}")
    if day := usage.of_day(batch, config, time.time()):
        say(f"last 24 hours: {day}")
    for allowance in usage.allowances(batch):
        say(f"plan of {allowance}")
    if line := merges.queue_line(batch, config):
        say(f"merge queue: {line}")
    for agent, limit in batch.limits.items():
        say(f"{agent} is held until {datetime.fromtimestamp(limit.until):%b %d %H:%M}: {limit.text}")
    _table(
        [(issue.label, status_mark(issue).word, issue.title, _state_of(batch, config, issue)) for issue in batch.tasks],
        "  ",
    )


def _without_engine(batch: Batch) -> str:
    if batch.watch:
        return f"not running, so watching for new {batch.noun}s has stopped; `paneward` goes on with it"
    return "not running; `paneward` goes on with it" if overview.has_work_left(batch) else "finished"


def _state_of(batch: Batch, config: Config, issue: Issue) -> str:
    alert, pull, waits = batch.alert_of(issue), batch.pull_of(issue), waits_on(batch, config, issue)
    delivery = status_of(batch, config, issue)
    parts = (
        overview.phase_word(issue),
        delivery.fate in (Fate.HELD, Fate.SENT_BACK) and delivery.text,
        issue.progress,
        issue.run and issue.run.pipeline and issue.run.pipeline.step,
        issue.tries.attempt > 1 and f"attempt {issue.tries.attempt}",
        waits and f"waits on {waits}",
        issue.waits_for and f"waits for {issue.waits_for}",
        overview.outcome(batch, config, issue),
        issue.is_final and issue.tested is Tested.NO and "no test notices",
        issue.is_final and issue.verdict and issue.verdict.is_done and "the reviewer finds it done",
        issue.remark,
        *(f"⚑ {flag.text}" for flag in issue.branch.flags),
        pull and f"PR #{pull.number}" + (f" {pull.standing.state}" if pull.standing else ""),
        alert and f"ALERT {alert.kind}: {alert.reason}",
        issue.fault and not (alert and alert.passing) and f"error in {issue.fault}",
    )
    return " · ".join(part for part in parts if isinstance(part, str) and part)


def print_plan(batch: Batch, config: Config) -> None:
    todo = [issue for issue in batch.tasks if not issue.is_final]
    agent = "your agent.command" if batch.agent == CUSTOM_AGENT else batch.agent
    say(f"{counted(len(todo), batch.noun)}, {batch.parallel} at a time. Agent: {agent}. Base branch: {batch.base}.")
    if batch.until:
        say(f"Nothing starts after {datetime.fromtimestamp(batch.until):%b %d %H:%M}.")

    def after(issue: Issue) -> str:
        def one(dependency: str, origin: str) -> str:
            outside = batch.outside.get(dependency)
            return f"{label(dependency)} ({origin}" + (
                f"; outside the batch, {outside.state or 'unknown'})" if outside else ")"
            )

        needs = ("after " if issue.task.depends_on else "") + ", ".join(
            one(d.id, d.origin) for d in issue.task.depends_on
        )
        return " · ".join(filter(None, [agent_choice.describe(batch, config, issue), needs]))

    for number, wave in enumerate(waves(todo), 1):
        say(f"\nWave {number}")
        _table([(issue.label, issue.title, after(issue)) for issue in wave], "  ")
    say("\nDry run: nothing was started or written.")


def print_pulls(pulls: Iterable[PullRequest]) -> None:
    rows = [
        (
            f"#{pull.number}",
            s.state,
            pull.facts.title,
            f"{s.reason} → {s.owner}: {s.next}" + (f" ({why})" if why else ""),
        )
        for pull in pulls
        if (s := pull.standing) and pull.facts
        for why in [pull.fault or pull.last_refusal]
    ]
    _table(rows or [("No pull request matches.",)])
