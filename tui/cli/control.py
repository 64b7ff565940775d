"""Commands that steer a batch."""

import contextlib
import os
import sys

import click

from paneward.core.model import commands
from paneward.core.model.errors import UserError
from paneward.tui.cli.common import area_option, has_terminal, here, id_argument, say

yes_option = click.option("--yes", "-y", is_flag=True, help="Also kill a pane that a bash monitor opened.")


def send(area_name: str | None, command: commands.Command, yes: bool = False) -> None:
    from paneward.core.rules.preconditions import find, has_foreign_pane
    from paneward.core.services import client
    from paneward.tui.cli.progress import following_the_queue

    area = here(area_name, any_config=isinstance(command, commands.Stop))
    if isinstance(command, commands.Retry | commands.Skip | commands.Done | commands.Reply | commands.Stop):
        touched = []
        with contextlib.suppress(UserError):  # A running engine needs no state file; with none, `send` says why.
            batch = client.load(area)
            target = None if isinstance(command, commands.Stop) else find(batch, command.subject)
            touched = [i for i in batch.tasks if isinstance(command, commands.Stop) or i is target]
        if (panes := [issue.pane or "" for issue in touched if has_foreign_pane(issue)]) and not yes and has_terminal():
            yes = click.confirm(f"paneward did not open {', '.join(panes)}, so cannot be sure what runs there. Kill?")
        command = command.but(kill=yes)
    is_merge = isinstance(command, commands.Merge | commands.MergeMany)
    with following_the_queue(area) if is_merge else contextlib.nullcontext():
        answer = client.send(area, os.environ, command)
    say(answer.text if answer.ok else f"paneward: {answer.text}", err=not answer.ok)
    sys.exit(0 if answer.ok else 2 if answer.bad_input else 1)


@click.command(epilog="Example: paneward retry 12")
@id_argument
@click.option("--agent", metavar="NAME", help="With this agent, in a new session.")
@click.option("--model", metavar="M", help="With this model.")
@yes_option
@area_option
def retry(subject: str, agent: str | None, model: str | None, yes: bool, area_name: str | None) -> None:
    """End an issue's agent and dispatch it again, keeping its work."""
    if agent:
        from paneward.core.adapters.agents.profiles import check_present
        from paneward.core.rules.scheduling.agent_choice import known_name

        area = here(area_name, quiet=True)
        if name := known_name(area.config, agent):  # Before the agent that is at work is ended.
            check_present(area, name, os.environ)
    send(area_name, commands.Retry(subject=subject, agent=agent, model=model), yes)


@click.command(epilog="Example: paneward skip 12")
@id_argument
@yes_option
@area_option
def skip(subject: str, yes: bool, area_name: str | None) -> None:
    """Mark an issue failed and release its dependents. Its work stays."""
    send(area_name, commands.Skip(subject=subject), yes)


@click.command(epilog="Example: paneward done 12")
@id_argument
@yes_option
@area_option
def done(subject: str, yes: bool, area_name: str | None) -> None:
    """Complete an issue yourself. Nothing is pushed.

    ID may also be a dependency outside the batch.
    """
    send(area_name, commands.Done(subject=subject), yes)


@click.command(epilog='Example: paneward reply 12 "Use SQLite."', context_settings={"ignore_unknown_options": True})
@id_argument
@click.argument("text", nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Also kill a pane that a bash monitor opened.")
@area_option
def reply(subject: str, text: tuple[str, ...], yes: bool, area_name: str | None) -> None:
    """Resume an issue's agent session with a message.

    It approves nothing: a command that the agent was asking about is not run.
    """
    send(area_name, commands.Reply(subject=subject, text=os.fsencode(" ".join(text)).decode(errors="replace")), yes)


@click.command(epilog="Example: paneward dismiss pr-40")
@id_argument
@area_option
def dismiss(subject: str, area_name: str | None) -> None:
    """Put away the alert of a completed issue or a pull request."""
    send(area_name, commands.Dismiss(subject=subject))


@click.command(epilog='Examples: paneward add 31 40-42, paneward add --new "Fix the footer"')
@click.argument("words", metavar="[ISSUE...]", nargs=-1)
@click.option("--new", "text", metavar="TEXT", help="Make a task of this text; in a batch of issues, an issue.")
@area_option
def add(words: tuple[str, ...], text: str | None, area_name: str | None) -> None:
    """Add issues, or tasks from the batch's folder, to the batch."""
    if bool(words) == (text is not None):
        raise click.UsageError('name what to add, or use --new "TEXT"')
    send(area_name, commands.Add(words=words, text=os.fsencode(text or "").decode(errors="replace")))


@click.command()
@area_option
def reload(area_name: str | None) -> None:
    """Take paneward.toml as it is, also if an agent's work changed it, and clear the notices about git."""
    send(area_name, commands.Reload())


@click.command()
@area_option
def pause(area_name: str | None) -> None:
    """Dispatch nothing new. Running agents go on."""
    send(area_name, commands.Pause())


@click.command()
@area_option
def resume(area_name: str | None) -> None:
    """Dispatch again after a pause."""
    send(area_name, commands.Resume())


@click.command()
@yes_option
@area_option
def stop(yes: bool, area_name: str | None) -> None:
    """End all agents and the pane. Their issues return to pending."""
    send(area_name, commands.Stop(), yes)


STEERING: list[click.Command] = [retry, skip, done, reply, dismiss, add, reload, pause, resume, stop]
