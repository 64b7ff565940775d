"""`make bench`, or `python -m benchmarks [--beside COMMIT]... [NAME]...`. Prints the rows of docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    baseline,
    figures,
    history,
    large_inputs,
    latency,
    load,
    merging,
    open_batch,
    releases,
    review,
    task_reading,
)

ALL = [
    latency.signal_to_row,
    latency.signal_to_dependent,
    load.watching,
    load.calls,
    latency.key_to_redraw,
    review.next_task,
    review.awkward_diffs,
    latency.first_frame,
    latency.commands,
    load.scaling,
    load.levelling,
    open_batch.watched_tasks,
    merging.queue_runs,
    merging.changelog,
    merging.instant_tasks,
    large_inputs.many_files,
    large_inputs.large_diff,
    large_inputs.cleaning,
    task_reading.awkward_tasks,
    history.detail,
    baseline.polling_loop,
]
CHECKOUT_ONLY = [task_reading.awkward_tasks, history.detail, baseline.polling_loop]
"""They do not run the command, so they cannot measure another release."""

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", metavar="NAME", nargs="*", help=", ".join(measure.__name__ for measure in ALL))
parser.add_argument("--beside", metavar="COMMIT", action="append", default=[], help="measure this release too")
asked = parser.parse_args()
if unknown := set(asked.names) - {measure.__name__ for measure in ALL}:
    parser.error(f"no measurement is named {min(unknown)}; --help lists them")

with tempfile.TemporaryDirectory() as top:
    earlier = {commit: releases.unpack(commit, Path(top, str(n))) for n, commit in enumerate(asked.beside)}
    for measure in ALL:
        if asked.names and measure.__name__ not in asked.names:
            continue
        measure()
        if measure not in CHECKOUT_ONLY:
            for commit, command in earlier.items():
                with figures.of_release(commit, command):
                    measure()
