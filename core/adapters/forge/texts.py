"""What people wrote on a forge, as it is passed on; and what paneward writes there."""

from collections.abc import Iterable
from datetime import datetime

from paneward.core.model.forge import Opinion, Remark
from paneward.core.model.text import plain, redact

MOST_TITLE = 255
MOST_BODY = 65_000
MOST_CHECKS = 20
LABEL_COLOUR = "d93f0b"
_MOST_TEXT = 6000


def seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def clip(text: str) -> str:
    """Shorten a text in the middle, since a log's cause may be at either end."""
    text = plain(text).strip()
    half = _MOST_TEXT // 2
    return text if len(text) <= _MOST_TEXT else f"{text[:half]}\n[…]\n{text[-half:]}"


def still_standing(reviews: Iterable[tuple[Opinion, Remark]]) -> list[Remark]:
    """The text of reviews, without what a reviewer wrote before they approved."""
    remarks: list[Remark] = []
    for opinion, remark in reviews:
        if opinion is Opinion.APPROVED:
            remarks = [earlier for earlier in remarks if earlier.author != remark.author]
        elif opinion is not Opinion.DISMISSED and remark.text:
            remarks.append(remark)
    return remarks


def marker(key: str) -> str:
    """The hidden line by which a comment is known to have been made."""
    return f"<!-- paneward:{key.replace('>', '%3E')} -->"


def marked(key: str, text: str) -> str:
    return f"{redact(text)[:MOST_BODY]}\n\n{marker(key)}"
