"""How soon things show."""

import random
import shutil
import subprocess
import sys
import time
from statistics import median

from benchmarks.figures import PRINTS, percentile, project_with, show, wait_for_agents
from benchmarks.terminal import Terminal, pane
from tests.project import wait_for

BARE_WATCHER = """
import sys, watchfiles
for changes in watchfiles.watch(sys.argv[1], step=10, debounce=50, recursive=False):
    print("changed", flush=True)
"""
BARE_APP = """
from textual.app import App
from textual.widgets import Label
class Bare(App):
    def compose(self):
        yield Label("job-0001")
Bare().run()
"""


def signal_to_row():
    # The check fails, so each agent is resumed and there are always 50.
    settings = 'parallel = 50\n[verify]\nreminders = 99\ncommands = ["sleep 0.3; false"]'
    with project_with(50, PRINTS, settings) as project:
        screen = pane(project, "--tasks", "tasks", size=(200, 120))
        (project.top / "bare").mkdir()
        bare = Terminal(project, [sys.executable, "-c", BARE_WATCHER, project.top / "bare"])
        wait_for_agents(project, 50)
        ours, theirs = [], []
        for sample in range(150):
            number = sample % 50 + 1
            time.sleep(random.uniform(0.1, 0.3))
            began = bare.forget()
            (project.top / "bare" / "issue.exit").write_text("ok\n")
            theirs.append(bare.when("changed") - began)
            began = screen.forget()
            project.write(f".workspace/orchestrate/main/issue-{number}.exit", "ok\n")
            ours.append(screen.when(rf"verifying.*job-{number:04}") - began)
            project.wait_running(number, launches=sample // 50 + 2)
    p99, ratio = percentile(ours, 99), median(ours) / median(theirs)
    show("Signal written → row redrawn, 50 agents", f"p99 {p99 * 1000:.0f} ms", "≤ 100 ms", p99 <= 0.1)
    figure = f"{median(ours) * 1000:.0f} ms, {ratio:.1f}x its {median(theirs) * 1000:.0f} ms"
    show("The same, median, against a bare watchfiles loop", figure, "≤ 3x", ratio <= 3)


def signal_to_dependent():
    with project_with(21, 'work; touch "$TRACE/up-$id"; hang', chain=True) as project:
        pane(project, "--tasks", "tasks")
        wait_for((project.trace / "up-1").exists)
        times = []
        for number in range(1, 21):
            time.sleep(0.5)
            began = time.time()
            project.write(f".workspace/orchestrate/main/issue-{number}.exit", "ok\n")
            wait_for((up := project.trace / f"up-{number + 1}").exists)
            times.append(up.stat().st_mtime - began)
    show("Signal → the dependent's agent runs", f"median {median(times):.2f} s", "≤ 0.5 s", median(times) <= 0.5)


def key_to_redraw():
    # A stall is due at once, so each check reads its worktree, where git then hangs.
    with project_with(500, "touch hung; hang", 'parallel = 10\n[stall]\nafter = "2s"') as project:
        project.program("git", f'#!/bin/sh\ntest -e hung && exec sleep 600\nexec {shutil.which("git")} "$@"\n')
        screen = pane(project, "--tasks", "tasks")
        wait_for(lambda: sum(issue["error"] is not None for issue in project.issues().values()) == 10, timeout=90)
        times = []
        for number in range(2, 202):
            time.sleep(random.uniform(0.05, 0.1))
            began = screen.forget()
            screen.press("j")
            times.append(screen.when(rf"▌.*job-{number:04}") - began)
    p95 = percentile(times, 95)
    show("Key → redraw, 500 issues, 10 checks hung", f"p95 {p95 * 1000:.0f} ms", "≤ 50 ms", p95 <= 0.05)


def until_first_frame(screen):
    seconds = screen.when("job-0001") - screen.began
    screen.close()
    return seconds


def first_frame():
    with project_with(20, "hang") as project:
        screen = pane(project, "--tasks", "tasks")
        wait_for_agents(project, 3)
        screen.close()
        ours, theirs = [], []
        for _ in range(15):
            theirs.append(until_first_frame(Terminal(project, [sys.executable, "-c", BARE_APP])))
            ours.append(until_first_frame(pane(project)))
    ratio = median(ours) / median(theirs)
    figure = f"{median(ours):.2f} s, {ratio:.2f}x its {median(theirs):.2f} s"
    show("First frame, 20 issues, against a bare Textual app", figure, "≤ 1.3x", ratio <= 1.3)


def seconds_of(project, *words, times=9):
    env, taken = {**project.env, "PANEWARD_SIGNAL_FILE": str(project.top / "signal")}, []
    for _ in range(times):
        began = time.perf_counter()
        subprocess.run([*project.command, *words], cwd=project.root, env=env, check=True, stdout=subprocess.DEVNULL)
        taken.append(time.perf_counter() - began)
    return median(taken)


def commands():
    def measure(what, words, target):
        seconds = seconds_of(project, *words, times=31)
        show(what, f"median {seconds:.3f} s", f"≤ {target} s", seconds <= target)

    with project_with(50, "test $id -le 10 || hang; gate all; work; ok") as project:
        project.start()
        wait_for_agents(project, 3)
        measure("`status --json`", ("status", "--json"), 0.4)
        measure("`signal ok`", ("signal", "ok"), 0.2)
        project.open_gate("all")
        wait_for(lambda: list(project.statuses().values()).count("completed") == 10)
        wait_for_agents(project, 3)
        measure("`status --json`, with 10 finished branches to look up", ("status", "--json"), 0.4)
