"""How often the commits of a real project would be flagged: `python -m benchmarks.false_flags REPO --command CMD`."""

import argparse
import asyncio
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from paneward.core.adapters.git.flags import flags_between
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.splitting import split
from paneward.core.model.outcomes import Ran
from paneward.core.rules.examining.comparison import old_tests_flag
from paneward.core.rules.lifecycle.verification import command_verdict


def check(repo, tree, command):
    with tempfile.TemporaryDirectory() as folder:
        files = subprocess.check_output(["git", "archive", tree], cwd=repo)
        subprocess.run(["tar", "x"], input=files, cwd=folder, check=True)
        done = subprocess.run(
            command, shell=True, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
    failure = f"exited with status {done.returncode}" if done.returncode else ""
    return command_verdict(Ran(command, failure, done.stdout, done.returncode))


async def old_tests_flags(git, commit, command):
    """None if the commit fails its own checks here too, so that the old tests say nothing about it."""
    work = await split(git, f"{commit}^", commit)
    if not (work.old_tests and check(git.folder, work.old_tests.tree, command).problem):
        return ()
    if check(git.folder, commit, command).problem:
        return None
    again = check(git.folder, work.old_tests.tree, command)
    return (old_tests_flag(work, again),) if again.problem else ()


async def measure(git, given):
    log = await git("log", "--no-merges", "--min-parents=1", f"-{given.commits}", "--format=%H %s")
    judged, flagged, kinds = 0, 0, Counter()
    for commit, _, subject in (line.partition(" ") for line in log.split("\n")):
        from_tests = ()
        if given.old_tests:
            from_tests = await old_tests_flags(git, commit, " && ".join([given.setup, *given.command]))
        if from_tests is None:
            print(commit[:8], subject, "\n    left out: its own checks fail")
            continue
        judged += 1
        if flags := await flags_between(git, f"{commit}^", commit, given.command, ()) + from_tests:
            flagged += 1
            kinds.update({flag.kind for flag in flags})
            print(commit[:8], subject, *(f"\n    {flag.kind}: {flag.text}" for flag in flags))
    head = await git("rev-parse", "--short=8", "HEAD")
    print(f"{flagged} of {judged} commits up to {head} flagged ({flagged / judged:.1%})")
    print(", ".join(f"{kind}: {number}" for kind, number in kinds.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--command", action="append", default=[], help="a verify command; may be repeated")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--old-tests", action="store_true", help="also run each commit's old tests on its code")
    parser.add_argument("--setup", default="true", help="with --old-tests, what to run first in each tree")
    given = parser.parse_args()
    asyncio.run(measure(Git(given.repo.resolve(), os.environ), given))
