"""For comparison: a plain loop that asks tmux and GitHub once for each issue, every 30 seconds."""

import random
import sys
import time
from statistics import median

import psutil

from benchmarks.figures import PRINTS, cpu_seconds, project_with, show
from benchmarks.terminal import Terminal
from tests.fakes.github import FakeGitHub

LOOP = """
import json, os, subprocess, sys, time, urllib.request
query = '{ repository(owner: "acme", name: "shop") { issueOrPullRequest(number: %d) { __typename } } }'
while True:
    for number, pane in enumerate(sys.argv[1:], 1):
        subprocess.run(["tmux", "capture-pane", "-p", "-t", pane], stdout=subprocess.DEVNULL, check=True)
        body, token = json.dumps({"query": query % number}).encode(), "bearer " + os.environ["GH_TOKEN"]
        request = urllib.request.Request(os.environ["GITHUB_API_URL"] + "/graphql", body, {"Authorization": token})
        urllib.request.urlopen(request).read()
        if os.path.exists(f"issue-{number}.exit"):
            print(f"<{number}>", flush=True)
    print("round", flush=True)
    time.sleep(30)
"""


def polling_loop():
    with project_with(0, "") as project:
        hub = project.talks_to(FakeGitHub(project.top / "origin"))
        panes = [project.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", PRINTS) for _ in range(50)]
        for number in range(1, 51):
            hub.add_issue(number, "")
        loop = Terminal(project, [sys.executable, "-c", LOOP, *panes], env=hub.env())
        loop.when("round")
        process, written = psutil.Process(loop.child.pid), {}
        before, began, requests = cpu_seconds(process), loop.forget(), len(hub.requests)
        for number in random.sample(range(1, 51), 50):
            time.sleep(0.59)
            written[number] = time.perf_counter()
            project.write(f"issue-{number}.exit", "ok")
        ended = loop.when("round")
        share = (cpu_seconds(process) - before) / (ended - began) * 100
        delays = [loop.when(f"<{number}>") - at for number, at in written.items()]
    show("Baseline: signal → noticed", f"median {median(delays):.0f} s, worst {max(delays):.0f} s")
    show("Baseline: watching 50 agents, with no screen", f"{share:.1f} % of a core")
    show("Baseline: tmux calls; GitHub requests, per poll", f"{len(panes)}; {requests}")
