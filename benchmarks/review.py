"""How soon the review shows the next task, and answers a key in an awkward diff."""

import random
import re
import shlex
import sys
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


AWKWARD = {
    "a 1.2 MB line of CJK": ("a.txt", "'漢' * 400_000 + '\\n'"),
    "2,000 long lines of CJK": (
        "a.py",
        "''.join(chr(0x4E00 + n % 20_000) + '\\n' * (n % 450 == 0) for n in range(900_000))",
    ),
    "control characters": ("a.py", "('\\1a' * 20_000 + '\\n') * 60"),
    "combining marks": ("a.py", "('a' + '\\u0301' * 1900 + '\\n') * 600"),
    "a token for each character": ("a.js", "('1+a*' * 100 + '\\n') * 6000"),
    "a slow pattern of the lexer": ("a.c", "('a b ' * 120 + '\\n') * 2000"),
    "7 MB of short lines": ("a.csv", "'1,2\\n' * 1_750_000"),
}
"""A file's name, and a Python expression for its text."""
KEYS = ["\x1b[6~", "\x1b[6~", "\x1b[5~", "G", "k", "\x1b[5~", "g"] * 3
"""PageDown, PageUp and jumps. Each moves the cursor."""


def awkward_diffs():
    slowest = {}
    for kind, (name, text) in AWKWARD.items():
        write = shlex.join([sys.executable, "-X", "utf8", "-c", f"print({text})"])
        with project_with(1, f"{write} > {name}; seq 200 >> {name}; commit; ok") as project:
            project.run_tasks()
            screen = pane(project)
            screen.when(re.escape(name) + ".*new")
            times = []
            for key in KEYS:
                time.sleep(random.uniform(0.2, 0.4))
                began = screen.forget()
                screen.press(key)
                times.append(screen.when("▌") - began)
            slowest[kind] = max(times)
    kind, worst = max(slowest.items(), key=lambda each: each[1])
    first, cjk = next(iter(slowest.items()))
    show(f"Review: key → redraw, in {first}", f"at most {cjk * 1000:.0f} ms", "≤ 100 ms", cjk <= 0.1)
    title = f"The same, in the slowest of {len(slowest)} awkward diffs ({kind})"
    show(title, f"at most {worst * 1000:.0f} ms", "≤ 100 ms", worst <= 0.1)
