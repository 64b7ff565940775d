"""`make soak`: 10,000 simulated batches, then 200 kills of a real engine."""

import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.journeys.kills import run_with_kills
from tests.project import Project
from tests.simulation.night import simulate

NIGHTS = 10_000
KILLS = 200


def nights():
    total, failures = Counter(), 0
    with ProcessPoolExecutor() as pool:
        for seed, (broken, tally) in enumerate(pool.map(simulate, range(NIGHTS), chunksize=50)):
            total += tally
            failures += bool(broken)
            if broken:
                print(f"seed {seed}: {broken[0]}", flush=True)
    print(f"{NIGHTS} simulated batches, {failures} with a broken promise: {dict(sorted(total.items()))}", flush=True)
    return failures


def kills():
    done = batches = 0
    while done < KILLS:
        with tempfile.TemporaryDirectory() as top:
            project = Project(top)
            try:
                done += run_with_kills(project, random.Random(batches), KILLS - done)
            finally:
                project.close()
        batches += 1
    print(f"{done} kills in {batches} batches: no step lost or repeated")
    return 0


if __name__ == "__main__":
    failures = sum(part() for part in (nights, kills) if len(sys.argv) == 1 or part.__name__ in sys.argv)
    sys.exit(int(failures > 0))
