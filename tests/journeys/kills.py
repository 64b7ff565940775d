"""One batch whose engine is killed at random instants."""

import time
from collections import Counter

from tests.project import is_alive

GRAPH = {"1": [], "2": [1], "3": [1], "4": [2, 3], "5": [], "6": [5], "7": [], "8": [7]}
SETTINGS = """
merge = "auto"
[verify]
commands = ["test -e work-$ISSUE.txt"]
[hooks]
setup = "case $PWD in */worktrees/*) echo $ISSUE >> $TRACE/setups;; esac"
merged = "echo $ISSUE >> $TRACE/merges"
"""


def _stamp(path):
    return path.stat().st_mtime_ns if path.exists() else None


def run_with_kills(project, rng, most_kills):
    """Returns how many kills hit an engine with work left to do."""
    project.configure(SETTINGS)
    for name, parents in GRAPH.items():
        needs = "".join(f"cat work-{parent}.txt || exit 1; " for parent in parents)
        project.task(name, f"{needs}sleep 0.{rng.randrange(6)}; work; ok", parents)
    project.script("5.1", "ok"), project.script("5.resume", "work; ok")
    state, kills = project.root / ".workspace/orchestrate/main/batch.state.json", 0
    while kills < most_kills:
        engine, saves = project.start(*["run"] * state.exists()), {_stamp(state)}
        # The random instant is counted in saves, so that kills fall all over the batch however slow the machine is.
        enough = rng.randint(2, 9)
        while engine.poll() is None and len(saves) < enough:
            saves.add(_stamp(state))
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.05))
        if engine.poll() is not None or all(issue["merged"] for issue in project.issues().values()):
            project.finish(engine)
            break
        engine.kill(), engine.wait()
        kills += 1
    project.run("--headless")
    wanted = Counter({(name, "1", "start"): 1 for name in GRAPH} | {("5", "1", "resume"): 1})
    assert Counter(row[:3] for row in project.launches()) == wanted, project.output()
    assert sorted((project.trace / "setups").read_text().split()) == list(GRAPH)
    merges = (project.trace / "merges").read_text().split() if (project.trace / "merges").exists() else []
    assert len(merges) == len(set(merges))
    assert project.git("log", "--format=%s", "--first-parent").count("Merge task") == len(GRAPH), project.output()
    assert len(list(project.root.glob("work-*.txt"))) == len(GRAPH) and project.git("status", "--porcelain") == ""
    assert project.panes() == [] and not any(is_alive(row[3]) for row in project.launches())
    return kills
