"""How often the commits of a real project would be flagged: `python -m benchmarks.false_flags REPO --command CMD`."""

import argparse
import asyncio
import os
from collections import Counter
from pathlib import Path

from paneward.core.adapters.git.flags import flags_between
from paneward.core.adapters.git.repo import Git


async def measure(git, commands, count):
    log = await git("log", "--no-merges", "--min-parents=1", f"-{count}", "--format=%H %s")
    commits = [line.partition(" ")[::2] for line in log.split("\n")]
    flagged, kinds = 0, Counter()
    for commit, subject in commits:
        if flags := await flags_between(git, f"{commit}^", commit, commands, ()):
            flagged += 1
            kinds.update({flag.kind for flag in flags})
            print(commit[:8], subject, *(f"\n    {flag.kind}: {flag.text}" for flag in flags))
    head = await git("rev-parse", "--short=8", "HEAD")
    print(f"{flagged} of {len(commits)} commits up to {head} flagged ({flagged / len(commits):.1%})")
    print(", ".join(f"{kind}: {number}" for kind, number in kinds.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--command", action="append", default=[], help="a verify command; may be repeated")
    parser.add_argument("--commits", type=int, default=200)
    given = parser.parse_args()
    asyncio.run(measure(Git(given.repo.resolve(), os.environ), given.command, given.commits))
