"""What the merge queue costs."""

import subprocess
import time

from benchmarks.figures import project_with, show

COUNTED = 'echo >> \\"$TRACE/runs\\"; ! { test -e left && test -e right; }'
SHELL_LOOP = """
tmux new-session -d
for n in $(seq 60); do
    git worktree add -q -b task-$n ../trees/$n
    tmux new-window -d -c "$PWD/../trees/$n" "echo work > work-$n.txt; tmux wait-for -S done-$n"
    tmux wait-for done-$n
    git -C ../trees/$n add -A && git -C ../trees/$n commit -qm "Task $n"
    git merge -q --no-ff -m "Merge $n" task-$n
done
"""


def runs_to_merge(culprit):
    with project_with(16, "work; ok", f'parallel = 4\n[verify]\ncommands = ["{COUNTED}"]') as project:
        if culprit:
            project.script(culprit, "work right; ok")
        project.run_tasks()
        project.write("left", ""), project.git("add", "left"), project.git("commit", "-qm", "Left")
        (project.trace / "runs").write_text("")
        project.run("merge", "--all", code=int(bool(culprit)))
        assert sum(issue["merged"] for issue in project.issues().values()) == 16 - bool(culprit)
        return len((project.trace / "runs").read_text())


def queue_runs():
    together, worst = runs_to_merge(None), max(runs_to_merge(culprit) for culprit in (1, 7, 15))
    show("16 ready branches that pass together: runs of the checks", together, "≤ 2", together <= 2)
    show("The same with one culprit, the worst of three places", worst, "≤ 10", worst <= 10)


def changelog():
    settings = 'parallel = 6\nmerge = "auto"\n[verify]\ncommands = ["! grep -q \'<<<<\' CHANGELOG"]'
    with project_with(12, "echo task $id >> CHANGELOG; commit; ok", settings) as project:
        project.write("CHANGELOG", "changes\n"), project.git("add", "."), project.git("commit", "-qm", "Log")
        project.script("all.resume", "git merge main; grep -v '^[<=>]' CHANGELOG > new; mv new CHANGELOG; commit; ok")
        project.run_tasks(timeout=300)
        merged, runs = sum(issue["merged"] for issue in project.issues().values()), len(project.launches())
        assert len(set((project.root / "CHANGELOG").read_text().splitlines())) == 1 + merged
    show(
        "12 tasks that append to one file",
        f"{merged} merged, in {runs} agent runs",
        "12, in ≤ 24",
        merged == 12 and runs <= 24,
    )


def instant_tasks():
    pairs = sorted((_instant_pair() for _ in range(5)), key=lambda pair: pair[0] / pair[1])
    (ours, plain), ratios = pairs[2], [ours / plain for ours, plain in pairs]
    figure = f"{ours:.1f} s, {ours / plain:.1f}x its {plain:.1f} s (from {ratios[0]:.1f}x to {ratios[-1]:.1f}x)"
    show("60 instant tasks, checked and merged, against a shell loop", figure, "≤ 3x", ours <= 3 * plain)


def _instant_pair():
    with project_with(0, "") as project:
        began = time.perf_counter()
        subprocess.run(["sh", "-ec", SHELL_LOOP], cwd=project.root, env=project.env, check=True)
        plain = time.perf_counter() - began
    with project_with(60, "work; ok", 'merge = "auto"\n[verify]\ncommands = ["true"]') as project:
        began = time.perf_counter()
        project.run_tasks(timeout=600)
        ours = time.perf_counter() - began
        assert all(issue["merged"] for issue in project.issues().values())
    return ours, plain
