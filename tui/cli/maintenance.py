"""Setting a repo up, and tidying after a batch."""

import itertools
import os
import shutil
import signal
import sys
from collections.abc import Awaitable
from pathlib import Path

import click

from paneward.core.model.errors import UserError
from paneward.tui.cli.common import area_option, here, json_option, say, say_json, tasks_command_option, tasks_from

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


@click.command()
@area_option
def init(area_name: str | None) -> None:
    """Write a short paneward.toml, with proposals from this repo."""
    import asyncio

    from paneward.core.adapters.agents.profiles import built_in
    from paneward.core.config import FILE_NAME
    from paneward.core.services.init_config import propose

    area = here(area_name, new_batch=True)
    path = area.root / FILE_NAME
    if path.exists():
        raise UserError(f"{path} is already there; edit it, or move it away first")
    text = asyncio.run(propose(area.folder, os.environ, list(filter(shutil.which, built_in()))))
    path.write_text(text, encoding="utf-8")
    say(f"{text}\nWrote {path}. Read it over, then run `paneward doctor`.")


@click.command(epilog="Example: paneward doctor --tasks tasks/")
@click.argument("words", metavar="[ISSUE...]", nargs=-1)
@click.option("--tasks", metavar="PATH", help="Also check these task files.")
@tasks_command_option
@click.option("--quick", is_flag=True, help="Do not rehearse setup, the checks and a commit.")
@json_option
@area_option
def doctor(
    words: tuple[str, ...],
    tasks: str | None,
    tasks_command: str | None,
    quick: bool,
    as_json: bool,
    area_name: str | None,
) -> None:
    """Check for what would ruin a night, and say how to fix it."""
    import msgspec

    from paneward.core.adapters.storage.workspace import Area, find_root, main_checkout
    from paneward.core.config import Config
    from paneward.core.model.finding import Finding, Level
    from paneward.core.model.selection import Selection
    from paneward.core.services.doctor import examine

    findings: list[Finding] = []

    def report(finding: Finding) -> None:
        findings.append(finding)
        if not as_json:
            symbol, colour = _MARKS[finding.level]
            click.secho(f"{symbol} ", fg=colour, nl=False)
            say(f"{finding.topic:<13}{finding.text}")

    root = find_root(Path.cwd(), main_checkout(Path.cwd()))
    try:
        area = here(area_name, new_batch=True)
        report(Finding("config", Level.OK, "read" if (root / "paneward.toml").exists() else "the defaults"))
    except UserError as error:
        area, quick = Area(root, "main", Config()), True
        report(Finding("config", Level.PROBLEM, str(error)))
    selection = Selection(words, tasks_dir=tasks_from(tasks or None, tasks_command))
    progress = None if quick else lambda step: say(f"… {step}", err=True)
    _run_until_interrupted(examine(area, os.environ, selection, report, progress))
    if as_json:
        say_json({"findings": msgspec.to_builtins(findings)})
    sys.exit(2 if any(finding.level is Level.PROBLEM for finding in findings) else 0)


@click.command(
    epilog="""\b
Examples:
  paneward phone                           a new topic on ntfy.sh, or the present one again
  paneward phone https://ntfy.example.com  a new topic on your own server
  paneward phone https://ntfy.example.com/night --token
"""
)
@click.argument("url", required=False)
@click.option("--token", "has_token", is_flag=True, help="Ask for an access token, or read it from a pipe.")
@click.option("--off", is_flag=True, help="Forget the pairing.")
def phone(url: str | None, has_token: bool, off: bool) -> None:
    """Get alerts on a phone through ntfy, and answer them there."""
    from paneward.tui.cli.phone import pair, unpair

    if not off:
        pair(url, has_token)
    elif url is not None or has_token:
        raise UserError("--off takes no URL and no token")
    else:
        unpair()


def _run_until_interrupted(work: Awaitable[None]) -> None:
    """Run the work. Ctrl-C or a like signal cancels it only once, so that a second cannot cut its tidying short."""
    import asyncio

    async def run() -> None:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        await task

    try:
        asyncio.run(run())
    except asyncio.CancelledError:
        raise click.Abort from None


@click.command(epilog="Example: paneward clean --dry-run")
@click.option("--dry-run", is_flag=True, help="Show what would go, and remove nothing.")
@click.option("--verbose", "-v", is_flag=True, help="List the ignored and copied files that go too.")
@area_option
def clean(dry_run: bool, verbose: bool, area_name: str | None) -> None:
    """Remove the worktrees and branches that are merged or empty."""
    import asyncio

    from paneward.core.adapters.git.cleaning import Judgement
    from paneward.core.model.durations import counted
    from paneward.core.model.memory import size_in_words
    from paneward.core.services.clean import sweep_worktrees

    area, numbers = here(area_name), itertools.count(1)

    def show(sweep: Judgement, total: int) -> None:
        verb = "kept" if not sweep.goes else "would remove" if dry_run else "removed"
        progress = f"[{next(numbers)}/{total}] " if total >= 10 else ""
        is_listed = verbose or (
            len(sweep.files) <= 3 and not (total >= 5 and any(n.endswith("/") for n in sweep.files))
        )
        more = (
            "" if is_listed else f", with {counted(len(sweep.files), 'ignored or copied file')} (--verbose lists them)"
        )
        place = os.path.relpath(sweep.worktree, area.root)
        say(f"{progress}{verb} {place} ({sweep.branch or 'no branch'}): {sweep.why}{more}; {size_in_words(sweep.size)}")
        for name in sweep.files if is_listed else ():
            say(f"    with the ignored or copied {name}")

    sweeps = asyncio.run(sweep_worktrees(area, os.environ, dry_run=dry_run, on_sweep=show))
    if not sweeps:
        say("There is no worktree to remove.")
        return
    freed, kept = (size_in_words(sum(each.size for each in sweeps if each.goes is goes)) for goes in (True, False))
    say(f"{'Would free' if dry_run else 'Freed'} {freed}; what is kept takes {kept}.")


@click.command(epilog='Example, for ~/.bashrc: eval "$(paneward completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a script for shell completion."""
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind
    click.echo(kind(ctx.find_root().command, {}, "paneward", "_PANEWARD_COMPLETE").source())
