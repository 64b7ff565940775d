"""Every subcommand, in the order and under the headings of `--help`."""

import click

from paneward.tui.cli import control, maintenance, queries, review, running, verdict

SECTIONS: dict[str, list[click.Command]] = {
    "Running": [running.run, running.prs, running.demo],
    "Looking": [queries.status, queries.report, queries.logs],
    "Reviewing": [review.diff, review.merge, review.reject, review.forecast],
    "Steering, from any shell": control.STEERING,
    "Setting up and tidying": [
        maintenance.init,
        maintenance.doctor,
        maintenance.phone,
        maintenance.clean,
        maintenance.completion,
    ],
    "For agents": [verdict.signal],
}
