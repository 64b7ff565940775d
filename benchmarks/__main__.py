"""`make bench`, or `python -m benchmarks NAME...`. Prints the rows of docs/performance.md."""

import sys

from benchmarks import baseline, history, large_inputs, latency, load, merging, open_batch, review, task_reading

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

for measure in ALL:
    if len(sys.argv) == 1 or measure.__name__ in sys.argv:
        measure()
