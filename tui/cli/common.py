"""What all subcommands share: the area option, and printing."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from paneward.core.model.text import plain, redact
from paneward.tui.cli.printer import printer

if TYPE_CHECKING:
    from paneward.core.adapters.storage.workspace import Area
    from paneward.core.model.selection import TasksFrom

area_option = click.option("--area", "area_name", metavar="NAME", help="Which of the root's batches.")
tasks_command_option = click.option(
    "--tasks-command", metavar="CMD", help="A command that prints tasks as a JSON list."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def here(name: str | None, *, new_batch: bool = False, any_config: bool = False, quiet: bool = False) -> "Area":
    """The area to act on. With `any_config`, a broken paneward.toml is only a warning."""
    from paneward.core.services.areas import open_area

    area, warning = open_area(Path.cwd(), name, new_batch=new_batch, any_config=any_config)
    if warning and not quiet:
        say(f"paneward: {warning}", err=True)
    return area


def tasks_from(path: str | None, command: str | None) -> "TasksFrom":
    """What --tasks and --tasks-command mean."""
    from paneward.core.model.selection import TaskCommand

    if command is None:
        return None if path is None else str(Path(path).resolve())
    if path is not None or not command.strip():
        raise click.UsageError("give --tasks-command a command, and leave --tasks out")
    return TaskCommand(command)


def say(text: str, *, err: bool = False) -> None:
    """Outside text never reaches the terminal with its escape codes, or with a token in it."""
    printer.wait()
    click.echo(redact(plain(text)), err=err)


def say_later(text: str, *, err: bool = False) -> None:
    """`say` for a running engine, which must not wait for a reader."""
    printer.add(redact(plain(text)), err=err)


def say_json(document: object) -> None:
    printer.wait()
    click.echo(json.dumps(document, indent=2))


def counted_up(notes: list[str]) -> list[str]:
    """The notes, with a count in place of many that leave something out for one reason."""
    from paneward.core.model.notes import each_of

    by_reason: dict[str, list[str]] = {}
    for note in notes:
        is_left_out = note.startswith("left out ")
        by_reason.setdefault(re.sub(r", #\d+$", "", note.partition(": ")[2]) if is_left_out else note, []).append(note)
    lines = []
    for reason, same in by_reason.items():
        count = f"left out {each_of(f'{len(same):,}', reason)} (--dry-run --verbose lists them)"
        lines += same if len(same) <= 5 else [count]
    return lines


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def complete_ids(ctx: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    from paneward.core.adapters.storage.store import FileStore
    from paneward.core.model.errors import UserError

    try:
        batch = FileStore(here(ctx.params.get("area_name"), any_config=True, quiet=True)).load()
    except UserError:
        return []
    return [issue.id for issue in batch.tasks if issue.id.startswith(typed)] if batch else []


id_argument = click.argument("subject", metavar="ID", shell_complete=complete_ids)
