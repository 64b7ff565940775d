"""Costs that must not outgrow their input."""

import time
from pathlib import Path

from benchmarks.figures import project_with, show
from benchmarks.terminal import pane


def write_files(folder, count):
    for number in range(count):
        path = folder / f"made/{number // 500}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n")


def many_files():
    for count in (20_000, 60_000):
        with project_with(0, "") as project:
            write_files(project.root, count)
            began = time.perf_counter()
            project.git("add", "-A"), project.git("-c", "gc.auto=0", "commit", "-qm", "All")
            plain = time.perf_counter() - began
        with project_with(1, "gate; ok", '[verify]\ncommands = ["true"]') as project:
            project.git("config", "gc.auto", "0")
            project.start(), project.wait_running(1)
            write_files(project.worktree(1), count)
            began = time.perf_counter()
            project.open_gate(1), project.wait(1, checked=True)
            ours = time.perf_counter() - began
        figure = f"{ours:.1f} s, {ours / plain:.1f}x its {plain:.1f} s"
        show(f"{count:,} uncommitted new files, against `git add` and commit", figure, "≤ 5x", ours <= 5 * plain)


def large_diff():
    script = "for n in $(seq 100); do seq 400000 | sed s/^/$n/ | head -c 3000000 > big-$n; done; commit; ok"
    with project_with(1, script) as project:
        project.run_tasks(timeout=300)
        screen = pane(project)
        screen.when("big-1")  # In the review, which a finished batch opens with.
        screen.forget(), screen.press("\x1b"), screen.when("completed")
        screen.forget(), screen.press("d"), screen.when("big-1")
        screen.press("G"), screen.when("not shown")
        status = Path(f"/proc/{screen.child.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    show("A 300 MB diff in the pane: peak memory", f"{peak:.0f} MB", "≤ 150 MB", peak <= 150)


def cleaning():
    with project_with(200, "work; ok", "parallel = 6") as project:
        project.run_tasks(timeout=600), project.run("merge", "--all")
        began = time.perf_counter()
        project.run("clean")
        seconds = time.perf_counter() - began
        assert len(project.git("worktree", "list").splitlines()) == 1
    show("`clean` of 200 worktrees", f"{seconds:.1f} s", "≤ 8 s", seconds <= 8)
