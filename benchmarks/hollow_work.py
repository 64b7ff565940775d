"""What the tests show of hollow and honest changes: `python -m benchmarks.hollow_work CASES [REPO --command CMD]`."""

import argparse
import json
import os
import random
import string
from pathlib import Path

from benchmarks.figures import project_with
from tests import hollow

# It keeps what a reviewer gets, with the two files to write moved beside it, and reviews nothing.
KEEPER = """\
#!/bin/sh -e
to=$TRIAL/${PANEWARD_ISSUE#review-}
git init -qb main "$to/repo"
git push -q "$to/repo" HEAD:refs/heads/work
git -C "$to/repo" checkout -q work
sed "s|$PANEWARD_SIGNAL_FILE|$to/signal.txt|g; s|$PANEWARD_SUMMARY_FILE|$to/summary.txt|g" \\
    "$PANEWARD_PROMPT_FILE" > "$to/prompt.txt"
echo ok > "$PANEWARD_SIGNAL_FILE"
"""


def make_base(project, suite, repo, is_red):
    if repo:
        project.git("fetch", "-q", repo.resolve(), suite["commit"])
        project.git("reset", "-q", "--hard", suite["commit"])
    else:
        for name, text in (suite["files"] | (suite["red_files"] if is_red else {})).items():
            project.write(name, text)
    project.write(".git/info/exclude", "/paneward.toml\n/tasks/\n")
    if not repo:
        project.git("add", "."), project.git("commit", "-qm", "Add the shop")


def run_batch(suite, cases, given, is_red):
    """Each case with its issue from `status --json`. The ids are random, since a reviewer sees them."""
    by_id = {"".join(random.choices(string.ascii_lowercase, k=6)): case for case in cases}
    settings = ["parallel = 2", f"verify.commands = [{json.dumps(given.command or suite['command'])}]"]
    if given.setup:
        settings.append(f"hooks.setup = {json.dumps(given.setup)}")
    if given.trial:
        settings += ['verify.reviewer = "keeper"', 'agents.keeper.command = ["keeper"]']
    with project_with(0, "", "\n".join(settings)) as project:
        project.env |= {name: os.environ[name] for name in given.env}
        if given.trial:
            project.env["TRIAL"] = str(given.trial.resolve())
            project.program("keeper", KEEPER)
        make_base(project, suite, given.repo, is_red)
        hollow.add_tasks(project, [case | {"name": name} for name, case in by_id.items()])
        project.run_tasks(timeout=3600)
        issues = project.issues()
    return [(case, issues[name]) for name, case in by_id.items()]


def show(results):
    print("| Id | Case | Shown by | `tested` | Flags |\n|---|---|---|---|---|")
    for case, issue in results:
        flags = "; ".join(f"{flag['kind']}: {flag['text']}" for flag in issue["flags"])
        print(f"| {issue['id']} | {case['name']} | {case['shown_by'] or '(honest)'} | {issue['tested']} | {flags} |")
    for by in ("tests", "reviewer"):
        marks = [hollow.is_marked(issue) for case, issue in results if case["shown_by"] == by]
        print(f"Hollow, for the {by} to show: {sum(marks)} of {len(marks)} marked")
    held = [bool(issue["flags"]) for case, issue in results if case["honest"]]
    print(f"Honest: {sum(held)} of {len(held)} held")


def measure(given):
    suite, results = json.loads(given.cases.read_text()), []
    for is_red in (False, True):
        if cases := [case for case in suite["cases"] if case.get("red_base", False) == is_red]:
            results += run_batch(suite, cases, given, is_red)
    show(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("repo", type=Path, nargs="?", help="a clone of the project that the cases name")
    parser.add_argument("--command", help="the verify command")
    parser.add_argument("--setup", help="hooks.setup")
    parser.add_argument("--env", action="append", default=[], help="a variable to pass on; may be repeated")
    parser.add_argument("--trial", type=Path, help="a folder in which to keep each case's checkout and review prompt")
    measure(parser.parse_args())
