"""Dependencies that are not in the batch."""

from paneward.core.model.batch import Outside
from paneward.core.model.github import IssueNews
from paneward.core.model.issue import label
from paneward.core.model.text import one_line
from paneward.core.rules.transaction import Turn


def state_of(news: IssueNews) -> Outside:
    return Outside(news.state, one_line(news.title))


def looked_up(turn: Turn, ref: str, news: IssueNews) -> None:
    old, new = turn.batch.outside.get(ref), state_of(news)
    if old is None or old.is_met or old == new:
        return
    turn.change(outside={**turn.batch.outside, ref: new})
    if new.is_met:
        turn.log(None, f"{label(ref)}, outside the batch, is finished")
