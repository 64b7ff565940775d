"""The `paneward` command. Subcommands import what they need when they run, so that `signal` is quick."""

import gc
import sys
from typing import Any

import click

from paneward.core.model.errors import RefusedError, UnavailableError, UserError

EXAMPLES = """\b
Examples:
  paneward demo                  see it work, with scripted agents
  paneward run 12 13 20-25       these issues of the repo's forge
  paneward run --tasks tasks/    Markdown files; no account needed
  paneward                       go on with the batch, or pick issues
  paneward report                what happened overnight
"""


class Main(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_for_run = not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version"))
        return super().parse_args(ctx, ["run", *args] if is_for_run and not ctx.resilient_parsing else args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Agents and status lines run `signal` and `status` all the time, so those import no other command."""
        if cmd_name == "signal":
            from paneward.tui.cli.verdict import signal

            return signal
        if cmd_name == "status":
            from paneward.tui.cli.queries import status

            return status
        self._add_all()
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._add_all()
        return super().list_commands(ctx)

    def _add_all(self) -> None:
        from paneward.tui.cli.sections import SECTIONS

        for commands in SECTIONS.values():
            for command in commands:
                self.add_command(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from paneward.tui.cli.sections import SECTIONS

        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(command.name or "", command.get_short_help_str(70)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, UnavailableError, RefusedError) as error:
            problem = str(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            what = error.filename or "a file cannot be written"
            problem = f"{what}: {error.strerror or error}; fix that, and try again"
        from paneward.tui.cli.common import say

        say(f"paneward: {problem}", err=True)
        sys.exit(2)


@click.group(
    cls=Main,
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="paneward", message="paneward %(version)s")
def cli() -> None:
    """Run a batch of coding agents in tmux, and check that what they call done is done."""


def main() -> None:
    gc.disable()  # Starting up makes many objects and no garbage. A command that stays turns it on again.
    try:
        cli(prog_name="paneward")
    finally:
        gc.freeze()  # Or Python searches every module for garbage on its way out.
