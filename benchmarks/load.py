"""What watching costs, and how that grows."""

import shutil
import time

import psutil

from benchmarks.figures import PRINTS, cpu_seconds, project_with, show, wait_for_agents
from benchmarks.latency import seconds_of
from benchmarks.terminal import pane
from tests.fakes.github import FakeGitHub
from tests.project import wait_for

MB = 1024 * 1024


def watching():
    with project_with(50, PRINTS, "parallel = 50") as project:
        screen = pane(project, "--tasks", "tasks")
        wait_for_agents(project, 50)
        time.sleep(5)
        process = psutil.Process(screen.child.pid)
        before = cpu_seconds(process)
        time.sleep(60)
        share, memory = (cpu_seconds(process) - before) / 60 * 100, process.memory_info().rss / MB
    show("Watching 50 printing agents, 60 s", f"{share:.1f} % of a core", "≤ 3 %", share <= 3)
    show("The same, memory", f"{memory:.0f} MB", "≤ 120 MB", memory <= 120)


def calls():
    with project_with(0, PRINTS, 'parallel = 50\npoll = "5s"') as project:
        hub = project.talks_to(FakeGitHub(project.top / "origin"))
        project.git("remote", "add", "origin", project.top / "origin"), project.git("push", "-q", "origin", "main")
        project.env |= hub.env()
        for number in range(1, 101):
            hub.add_issue(number, f"job-{number:04}")
        project.program("tmux", f'#!/bin/sh\necho >> "$TRACE/calls"\nexec {shutil.which("tmux")} "$@"\n')
        screen = pane(project, "1-100")
        wait_for_agents(project, 50)
        (project.trace / "calls").write_text(""), hub.requests.clear()
        time.sleep(30)
        ticks, requests = len((project.trace / "calls").read_text()) / 30, len(hub.requests) / 6
        memory = psutil.Process(screen.child.pid).memory_info().rss / MB
    show("tmux calls per tick, 50 agents", f"{ticks:.1f}", "≤ 2", ticks <= 2)
    show("GitHub requests per poll, 100 issues", f"{requests:.1f}", "≤ 2", requests <= 2)
    show("Memory with GitHub, 50 agents", f"{memory:.0f} MB", "≤ 120 MB", memory <= 120)


def scaling():
    found = []
    for count in (200, 2000):
        with project_with(count, "hang", chain=True) as project:
            planning = seconds_of(project, "run", "--tasks", "tasks", "--dry-run")
            screen = pane(project, "--tasks", "tasks")
            starting = screen.when("job-0001") - screen.began
            project.wait_running(1)
            process, began = psutil.Process(screen.child.pid), time.perf_counter()
            for number in range(1, 21):
                project.write(f".workspace/orchestrate/main/issue-{number}.exit", "ok\n")
                wait_for(lambda number=number: project.launches(str(number + 1)))
            stepping = (time.perf_counter() - began) / 20
            found.append((planning, starting, stepping, process.memory_info().rss / MB))
    for name, unit, small, large in zip(
        ("planning", "starting", "one step of a chain", "memory"), "sssM", *found, strict=True
    ):
        figure = f"{small:.0f} → {large:.0f} MB" if unit == "M" else f"{small:.2f} → {large:.2f} s"
        show(f"200 → 2,000 issues: {name}", f"{figure}, {large / small:.1f}x", "≤ 12x", large / small <= 12)


def levelling():
    with project_with(20, "echo crashing; exit 1", "parallel = 20\n[alerts]\nauto_retries = 9999") as project:
        process = psutil.Process(pane(project, "--tasks", "tasks").child.pid)
        log, samples = project.root / ".workspace/paneward/main/events.jsonl", []
        wait_for(log.exists)
        while (events := log.read_bytes().count(b"\n")) < 10_000 or len(project.launches()) < 1000:
            samples.append((events, process.memory_info().rss / MB, process.num_threads(), process.num_fds()))
            time.sleep(0.5)
        attempts = len(project.launches())
    middle = [sample for sample in samples if 0.3 * events < sample[0] <= 0.5 * events]
    end = [sample for sample in samples if sample[0] > 0.8 * events]
    for index, name, slack in ((1, "MB", 0), (2, "threads", 5), (3, "open files", 5)):
        # Threads and files come and go with each launch. A leak would lift the lowest count.
        early, late = (min(sample[index] for sample in part) for part in (middle, end))
        what = f"{events:,} events and {attempts:,} attempts: {name}, at 30 % and at 80 %"
        show(what, f"{early:.0f} → {late:.0f}", "level", late <= early * 1.05 + slack)
