"""The commands that start an engine."""

import os
import sys
from datetime import datetime

import click

from paneward.core.model.durations import parse_deadline
from paneward.core.model.errors import UserError
from paneward.tui.cli.common import area_option, here, json_option, tasks_command_option, tasks_from

headless_option = click.option("--headless", is_flag=True, help="Print lines in place of the pane.")
RUN_EXAMPLES = """\b
Examples:
  paneward run 12 '#13' 20-25
  paneward run --label agent-ready --parallel 5
  paneward run --tasks tasks/ --agent codex
  paneward run --tasks TODO.md
  paneward run --tasks-command ./list-tasks.sh --watch
  paneward run --milestone v2 --dry-run
"""
PRS_EXAMPLES = """\b
Examples:
  paneward prs                   yours and the coding bot's
  paneward prs 40 41 --once
  paneward prs --author copilot --dry-run
"""


@click.command(epilog=RUN_EXAMPLES)
@click.argument("words", metavar="[ISSUE...]", nargs=-1)
@click.option("--label", "labels", metavar="L", multiple=True, help="Open issues with this label. Repeatable.")
@click.option("--milestone", metavar="M", help="Open issues in this milestone.")
@click.option("--assignee", metavar="A", help="Open issues assigned to this login, or @me.")
@click.option("--tasks", metavar="PATH", type=click.Path(), help="Task files: a folder, a checklist or a JSON list.")
@tasks_command_option
@click.option("--agent", metavar="NAME", help="A built-in agent, or one of [agents]. A wrong name lists them.")
@click.option("--parallel", metavar="N", type=click.IntRange(min=1), help="How many agents work at once.")
@click.option("--until", metavar="TIME", help="Start nothing after this time, such as 07:00.")
@click.option("--watch", is_flag=True, help="Stay open, and take on new matches as they appear.")
@click.option("--detach", is_flag=True, help="Run in the background. `paneward` opens the pane.")
@click.option("--verbose", "-v", is_flag=True, help="With --dry-run, list all that is left out.")
@click.option("--fresh", is_flag=True, help="Archive an unfinished batch, and begin a new one.")
@click.option("--dry-run", is_flag=True, help="Show the plan. Start and write nothing.")
@headless_option
@json_option
@area_option
def run(
    words: tuple[str, ...],
    labels: tuple[str, ...],
    milestone: str | None,
    assignee: str | None,
    tasks: str | None,
    tasks_command: str | None,
    agent: str | None,
    parallel: int | None,
    until: str | None,
    watch: bool,
    detach: bool,
    verbose: bool,
    fresh: bool,
    dry_run: bool,
    headless: bool,
    as_json: bool,
    area_name: str | None,
) -> None:
    """Run a batch of issues or task files, or go on with the one here.

    An ISSUE is 12, '#12', 12-20, 12,13 or a URL; with --tasks, a task's id.
    """
    from paneward.core.model.selection import Selection
    from paneward.core.services import background
    from paneward.core.services.batch_loader import Flags
    from paneward.tui.cli import batches

    selection = Selection(words, labels, milestone, assignee, tasks_from(tasks, tasks_command))
    deadline = None if until is None else parse_deadline(until, datetime.now())
    if until is not None and deadline is None:
        raise UserError(f'--until is "{until}"; write a time of day such as 07:00, or a duration such as 8h')
    if detach and (headless or as_json):
        raise UserError("choose --detach or --headless, not both")
    # An engine that takes over from a pane goes on with the settings that were in force there.
    area = here(area_name, new_batch=not selection.is_empty, any_config=background.MARK in os.environ)
    flags = Flags(agent, parallel, fresh, watch, deadline)
    if dry_run:
        sys.exit(batches.show_plan(area, selection, flags, as_json=as_json, verbose=verbose))
    if detach:
        sys.exit(batches.detach(area, selection, flags))
    sys.exit(batches.run(area, selection, flags, headless=headless or as_json, as_json=as_json))


@click.command(epilog=PRS_EXAMPLES)
@click.argument("words", metavar="[PR...]", nargs=-1)
@click.option("--author", metavar="A", help="Open pull requests by this login, @me or copilot.")
@click.option("--label", "labels", metavar="L", multiple=True, help="Open pull requests with this label.")
@click.option("--once", is_flag=True, help="One poll, with what follows from it.")
@click.option("--dry-run", is_flag=True, help="Show what would be done. Write nothing.")
@headless_option
@json_option
@area_option
def prs(
    words: tuple[str, ...],
    author: str | None,
    labels: tuple[str, ...],
    once: bool,
    dry_run: bool,
    headless: bool,
    as_json: bool,
    area_name: str | None,
) -> None:
    """Look after pull requests, so that none gets stuck.

    With no PR and no filter it shows yours and the coding bot's, and acts only on those that an agent owns.
    """
    from paneward.core.services.pull_selection import PullSelection, area_for_pulls
    from paneward.tui.cli import pulls

    area = area_for_pulls(here(area_name, new_batch=True))
    once = once or (as_json and not headless)
    sys.exit(pulls.run(area, PullSelection(words, author, labels), once, dry_run, headless, as_json))


@click.command()
@headless_option
def demo(headless: bool) -> None:
    """Watch a throw-away batch with scripted agents. Needs no account."""
    from paneward.tui.demo.show import run_demo

    sys.exit(run_demo(headless=headless))
