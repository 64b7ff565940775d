"""When a changed paneward.toml takes effect, and what it changes in a running batch."""

from paneward.core.config import FILE_NAME, Config
from paneward.core.model.batch import Batch, Notice
from paneward.core.model.event import EventKind
from paneward.core.model.issue import Issue
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.transaction import Transaction


def changers(batch: Batch) -> list[Issue]:
    """The issues whose work may be why the file has changed, and that no person has yet allowed to change it."""

    def has_changed_it(issue: Issue) -> bool:
        return FILE_NAME in issue.branch.files and bool(issue.merged or issue.branch.pull or issue.is_merging)

    return [
        issue for issue in batch.issues.values() if has_changed_it(issue) and issue.id not in batch.accepted_settings
    ]


def unmerged_changes(batch: Batch) -> list[str]:
    """The heads of the work that changes the file and has not been merged."""
    changing = (issue for issue in batch.issues.values() if FILE_NAME in issue.branch.files and not issue.merged)
    return [issue.branch.head for issue in changing if issue.branch.head]


def why_held(batch: Batch, *, is_from_git: bool) -> str | None:
    """Why a changed file is not taken. Only a person's own edit is."""
    if issues := changers(batch):
        return f"the work of {issues[0].label} changes it, so the earlier settings stay until `paneward reload`"
    if is_from_git:
        return "git replaced it, as a checkout or a merge does, so the earlier settings stay until `paneward reload`"
    return None


def configured(batch: Batch, config: Config, agent: str | None = None, parallel: int | None = None) -> Batch:
    """The batch's agent and `parallel`. A flag stays with the batch until that setting is changed in the file."""
    now = config.default_agent, config.parallel
    was_agent, was_parallel = batch.configured or (None, None)
    return batch.but(
        agent=agent or (batch.agent if now[0] == was_agent else now[0]),
        parallel=parallel or (batch.parallel if now[1] == was_parallel else now[1]),
        configured=now,
    )


def taken(tx: Transaction, *, on_request: bool) -> None:
    tx.log(None, f"{FILE_NAME} was read again")
    tx.batch = configured(tx.batch, tx.config)
    for warning in agent_choice.warnings(tx.batch, tx.config, (i for i in tx.batch.tasks if not i.is_final)):
        tx.log(None, warning)
    if on_request:
        merged = (issue.id for issue in changers(tx.batch) if issue.merged)
        tx.change(accepted_settings=(*tx.batch.accepted_settings, *merged))


def noticed(tx: Transaction, notices: tuple[Notice, ...]) -> None:
    for notice in notices:
        if notice not in tx.batch.notices:
            tx.log(None, f"{notice.text}: {notice.command}", EventKind.ALERT)
    tx.change(notices=notices)
