"""How soon the review shows the next task."""

import random
import time

from benchmarks.figures import percentile, project_with, show
from benchmarks.terminal import pane

TASKS = 12
WRITES = """for n in $(seq 2500); do
    echo "def step_${id}_$n(order):"; echo "    return order.total * $n + len('cents')  # In cents."
done > "job$id.py"; ok"""
"""A new Python file of 5,000 lines."""


def next_task():
    with project_with(TASKS, WRITES) as project:
        project.run_tasks()
        screen = pane(project)
        screen.when("step_1_")
        times = []
        for sample in range(1, 101):
            time.sleep(random.uniform(0.2, 0.4))
            began = screen.forget()
            screen.press("\t")
            times.append(screen.when(f"step_{sample % TASKS + 1}_") - began)
    p95 = percentile(times, 95)
    show("Review: key → the next task's 5,000-line diff", f"p95 {p95 * 1000:.0f} ms", "≤ 100 ms", p95 <= 0.1)
