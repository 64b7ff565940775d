"""Issues as people name them on a command line."""

import re
from collections.abc import Iterable

from paneward.core.model.batch import MAX_ISSUES
from paneward.core.model.errors import UserError

_NUMBER = r"#?([0-9]{1,9})"
_URL = r"(?:https?://)?[^/\s]+/([\w.-]+/[\w.-]+)/(?:issues|pull)/([0-9]{1,9})(?:[/?#].*)?"


def split_words(words: Iterable[str]) -> list[str]:
    return [part for word in words for part in re.split(r"[,\s]+", word) if part]


def numbers(words: Iterable[str], repo: str) -> dict[int, bool]:
    """Each number, and whether it was named by itself rather than by a range."""
    found: dict[int, bool] = {}
    for word in split_words(words):
        if single := re.fullmatch(_NUMBER, word):
            found[int(single[1])] = True
        elif span := re.fullmatch(rf"{_NUMBER}(?:-|–|\.\.){_NUMBER}", word):
            first, last = int(span[1]), int(span[2])
            if first > last:
                raise UserError(f"the range {word} runs backwards; write {last}-{first}")
            check_size(last - first + 1)
            found |= {number: found.get(number, False) for number in range(first, last + 1)}
        elif link := re.fullmatch(_URL, word) or re.fullmatch(r"([\w.-]+/[\w.-]+)#([0-9]{1,9})", word):
            if link[1].lower() != repo.lower():
                raise UserError(f"{word} is in {link[1]}, and this is {repo}; run paneward in a clone of that")
            found[int(link[2])] = True
        else:
            raise UserError(f"{word!r} is no issue; write 12, '#12', 12-20, 12,13 or a URL, or use --tasks PATH")
        check_size(len(found))
    return found


def check_size(count: int) -> None:
    if count > MAX_ISSUES:
        raise UserError(f"that is more than the {MAX_ISSUES:,} issues that a batch holds; split it")
