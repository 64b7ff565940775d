"""What the name of a task's file says: its id, and whether it is a task at all."""

import re
import unicodedata

DATE = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d(?![0-9])[-_ ]?")
_SHORT = re.compile(r"(?P<prefix>[A-Za-z]{1,12}[-_]?)?(?P<number>[0-9]{1,9}(?:[.-][0-9]{1,3}[a-z]?)*)(?=[-_ .]|$)")
_NOTE = re.compile(
    r"(?i)(?:0+[-_ .]+|_)?(?:(?:readme|agents|claude|gemini)(?:\.[\w-]+)?|index|notes"
    r"|(?:(?:task|story|issue|ticket)[-_])?"
    r"template|changelog|contributing|epic|prd|project|overview|github-mapping|execution-status"
    r"|(?:epic|sprint)[-_ ]?[0-9]+[-_ ]retro(?:spective)?(?:[-_ ].*)?"
    r"|retro(?:spective)?(?:[-_ ](?:epic|sprint)?[-_0-9]+)?)"
)
_COMPANION = re.compile(r"(?i)[-_ .](?:analysis|notes|review|findings|summary|report|context|progress|research|plan)$")


def key(name: str) -> str:
    """A form in which to compare names: 7, 07 and #7 are one task, and so are Task-1.2 and TASK-1-2."""
    bare = unicodedata.normalize("NFC", name.strip().removeprefix("#").casefold())
    bare = re.sub(r"(?<![0-9])0+(?=[0-9])", "", bare)
    return re.sub(r"(?<=[0-9])\.(?=[0-9])", "-", bare)


def leading_number(stem: str) -> str | None:
    """The number that the name begins with: 12 in 12-add-login."""
    number = re.match(r"[0-9]+(?=[-_ ]|\.\s|$)", stem)
    return number[0] if number else None


def short(stem: str) -> tuple[str, str] | None:
    """The prefix and the number that a name begins with: ("task-", "3.1"), or ("", "1-2"). A date is neither."""
    found = None if DATE.match(stem) else _SHORT.match(stem)
    return (found["prefix"] or "", found["number"]) if found else None


def is_note(stem: str) -> bool:
    return _NOTE.fullmatch(stem) is not None


def is_companion(stem: str) -> bool:
    """Whether, beside another file of its number, it is about that task: 13-analysis."""
    return _COMPANION.search(stem) is not None


def slug(title: str) -> str:
    """The title as part of a file name. With at most 40 characters, it is short enough in any script."""
    words = re.sub(r"[\W_]+", "-", title.casefold()).strip("-")
    return (words if len(words) <= 40 else words[:41].rpartition("-")[0] or words[:40]) or "task"
