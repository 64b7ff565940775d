"""Dependencies that are not in the batch."""

from paneward.core.model.assignment import label
from paneward.core.model.batch import Outside
from paneward.core.model.forge import IssueUpdate
from paneward.core.model.text import one_line
from paneward.core.rules.transaction import Transaction


def state_of(news: IssueUpdate) -> Outside:
    return Outside(news.state, one_line(news.title))


def looked_up(tx: Transaction, ref: str, news: IssueUpdate) -> None:
    old, new = tx.batch.outside.get(ref), state_of(news)
    if old is None or old.is_met or old == new:
        return
    tx.change(outside={**tx.batch.outside, ref: new})
    if new.is_met:
        tx.log(None, f"{label(ref)}, outside the batch, is finished")
