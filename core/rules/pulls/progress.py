"""Whether a pull request will move without a person."""

from collections.abc import Iterable

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.forge import Ci
from paneward.core.model.pull_request import Owner, PullRequest, Situation
from paneward.core.rules.merging.delivery import persons_approval


def any_awaited(batch: Batch, config: Config, numbers: Iterable[int]) -> bool:
    pulls = [batch.pulls[number] for number in numbers if number in batch.pulls]
    has_ci = bool(batch.repo and batch.repo.has_ci) or any(p.facts and p.facts.ci is not Ci.NONE for p in pulls)
    return any(_is_awaited(batch, pull, could_matter=has_ci or config.merge == "auto") for pull in pulls)


def _is_awaited(batch: Batch, pull: PullRequest, *, could_matter: bool) -> bool:
    """`could_matter`: waiting two minutes to see that CI is absent could change what paneward does."""
    if pull.alert and pull.alert.passing:
        return False
    if pull.job or pull.standing is None or pull.facts is None or pull.pushed_at is not None:
        return True
    if pull.standing.situation is Situation.AWAITS_CI and pull.facts.ci is Ci.NONE:
        return (
            could_matter or persons_approval(batch.deliverable(pull)) is not None
        ) and pull.standing.owner is Owner.CI
    if pull.standing.owner is Owner.AGENT:
        # An agent here that is still at work holds the run by itself. One that has finished leaves a step to take.
        local = [work for work in (batch.issue_of(pull), batch.reviews.get(pull.review_id)) if work]
        have_finished = all(work.is_final and not work.is_busy for work in local)
        return bool(local) and have_finished and not batch.forge.is_coding_bot(pull.facts.author)
    return pull.standing.owner in (Owner.CI, Owner.PANEWARD)
