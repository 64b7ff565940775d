"""Activity, signs of life, and when their absence is a stall."""

from paneward.core.config import StallConfig
from paneward.core.model.activity import Run
from paneward.core.model.durations import in_words
from paneward.core.model.forge import PullLink
from paneward.core.model.observation import Observation, WorktreeState
from paneward.core.model.stopwatch import Stopwatch

LIFE_POSTPONES = 3


def is_due(run: Run, config: StallConfig, now: float) -> bool:
    quiet = run.quiet.elapsed(now)
    if quiet < config.after:
        return False
    return (
        config.activity == "commits"
        or run.silent.elapsed(now) >= config.after
        or quiet >= LIFE_POSTPONES * config.after
    )


def reason(run: Run, config: StallConfig, now: float) -> str:
    if config.activity == "commits":
        return f"no new commit for {in_words(config.after)}"
    if run.silent.elapsed(now) >= config.after:
        return f"no activity for {in_words(config.after)}"
    return f"no activity for {in_words(LIFE_POSTPONES * config.after)}, although it shows signs of life"


def track(
    run: Run,
    last_state: WorktreeState | None,
    seen: Observation,
    pull: PullLink | None,
    config: StallConfig,
    now: float,
) -> Run:
    """Restart the clocks for whatever is new."""
    counts_all = config.activity == "any"
    # The wait for a node never counts, even if no engine saw it.
    placed_at = now if seen.placement.waits_for else min(seen.placement.started_at or 0, now)
    if placed_at > run.quiet.since:
        run = restarted(run, placed_at)
    if seen.agent.mark and seen.agent.mark != run.mark:
        run = run.but(mark=seen.agent.mark, silent=Stopwatch(now) if run.mark else run.silent)
    if isinstance(seen.worktree, WorktreeState) and last_state:
        # A background job that changes files shows on no screen.
        if run.idle and (at := _changed_at(run, last_state, seen.worktree, True, now)) is not None:
            run = run.but(idle=Stopwatch(max(at, run.idle.since)))
        if (at := _changed_at(run, last_state, seen.worktree, counts_all, now)) is not None:
            run = active(run, at)
    if pull and pull.head != run.pull_head:
        is_new = run.pull_head is not None or pull.created_at >= run.started_at - 1
        run = (active(run, now) if is_new else run).but(pull_head=pull.head)
    if seen.pipeline != run.pipeline:
        run = (active(run, now) if counts_all else run).but(pipeline=seen.pipeline, pipeline_seen=True)
    return run


def _changed_at(run: Run, old: WorktreeState, new: WorktreeState, counts_files: bool, now: float) -> float | None:
    times = []
    if new.head and new.head != old.head:
        times.append(new.committed_at + 1)  # git rounds down to the second.
    if new.head and counts_files and new.files != old.files:
        times.append(new.changed_at)
    if not times:
        return None
    # A time that cannot be right (a deletion has none, and commits can be backdated) counts as now.
    return max(times) if run.quiet.since < max(times) < now else now


def active(run: Run, at: float) -> Run:
    return restarted(run, at).but(last_activity=at)


def restarted(run: Run, at: float) -> Run:
    return run.but(quiet=Stopwatch(at), silent=Stopwatch(max(at, run.silent.since)))


def held(run: Run, is_held: bool, now: float) -> Run:
    return run.but(quiet=run.quiet.running(not is_held, now), silent=run.silent.running(not is_held, now))
