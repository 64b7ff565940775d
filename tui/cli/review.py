"""The commands of the morning: reading finished work, and accepting or rejecting it."""

import os
import sys

import click

from paneward.core.model import commands
from paneward.tui.cli.common import area_option, complete_ids, here, id_argument, json_option, say, say_json
from paneward.tui.cli.control import send


@click.command(epilog="Examples: paneward merge 12 13, paneward merge pr-40, paneward merge --all")
@click.argument("subjects", metavar="[ID...]", nargs=-1, shell_complete=complete_ids)
@click.option("--all", "everything", is_flag=True, help="All finished work that is not flagged.")
@area_option
def merge(subjects: tuple[str, ...], everything: bool, area_name: str | None) -> None:
    """Merge pull requests or task branches, in dependency order."""
    if bool(subjects) == everything:
        raise click.UsageError("name what to merge, or use --all")
    if len(subjects) == 1:
        send(area_name, commands.Merge(subject=subjects[0]))
    send(area_name, commands.MergeMany(subjects=subjects))


@click.command(epilog='Example: paneward reject 12 "We keep the old API."')
@id_argument
@click.argument("reason", nargs=-1)
@area_option
def reject(subject: str, reason: tuple[str, ...], area_name: str | None) -> None:
    """Turn finished work down. Its branch stays.

    It is marked failed, its pull request is closed, and all that was built on it is held.
    """
    send(area_name, commands.Reject(subject=subject, reason=os.fsencode(" ".join(reason)).decode(errors="replace")))


@click.command(epilog="Example: paneward diff 12 | delta")
@id_argument
@area_option
def diff(subject: str, area_name: str | None) -> None:
    """Print an issue's own work, without that of its dependencies."""
    from paneward.core.services.diff import diff_command

    folder, command = diff_command(here(area_name), os.environ, subject)
    sys.stdout.flush()
    os.chdir(folder)
    os.execvp(command[0], command)


@click.command()
@json_option
@area_option
def forecast(as_json: bool, area_name: str | None) -> None:
    """Say which running or unmerged branches will conflict.

    Their present work is merged, uncommitted edits included. No worktree is touched.
    """
    import asyncio

    from paneward.core.services import client, current_batch

    area = here(area_name)
    batch = current_batch.with_git(area, os.environ, client.load(area))
    clashes = asyncio.run(current_batch.forecast_now(area, os.environ, batch))
    if as_json:
        conflicts = [
            {"issues": each.issues, "files": each.files, "withBase": len(each.issues) == 1} for each in clashes
        ]
        say_json({"schemaVersion": 1, "conflicts": conflicts})
        return
    for clash in clashes:
        one, other, *_ = *map(batch.name_of, clash.issues), batch.base
        say(f"{one} and {other} conflict in {', '.join(clash.files)}")
    if not clashes:
        say("No conflict is in sight.")
