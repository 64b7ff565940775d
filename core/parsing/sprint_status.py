"""BMAD's sprint-status.yaml. It is read by lines, since BMAD itself writes values there that are not valid YAML."""

import re

from paneward.core.model.record import Record
from paneward.core.parsing import edits, statuses, task_names
from paneward.core.parsing.edits import TextSpan

_ENTRY = re.compile(r"""\s+["']?(?P<key>[^\s"'#:][^"'#:]*?)["']?\s*:\s*["']?(?P<word>[^\s"'#](?:[^"'#]*[^\s"'#])?)""")
_NO_STORY = re.compile(r"(?i)epic[-_ ]?[\d.]+[a-z]?|.*retrospective|epic-.*-retro")


class StoryStatus(Record, frozen=True):
    word: str
    span: TextSpan


def stories(text: str) -> dict[str, StoryStatus]:
    """The status of each story under `development_status`, by its key, such as 1-2-tax-rates."""
    found, is_inside = {}, False
    for index, line in enumerate(text.split("\n")):
        if re.match(r"[^\s#]", line):
            is_inside = re.match(r"""["']?development_status\b""", line) is not None
        elif is_inside and (entry := _ENTRY.match(line[:500])) and not _NO_STORY.fullmatch(entry["key"]):
            found[entry["key"]] = StoryStatus(entry["word"], TextSpan(index, *entry.span("word")))
    return found


def story_location(text: str) -> str:
    """The folder of the story files, from the top of the project; "" if it names none."""
    found = re.search(r"""(?m)^story_location:[ \t"']*(?:\{project[-_]root\}/)?([^\n"'#]*)""", text)
    return found[1].strip() if found else ""


def number(name: str) -> str:
    """The 1-2 of a story's key or its file's name; or the whole name, if it has no number."""
    return "".join(task_names.short(name) or name)


def mark_done(data: bytes, stem: str) -> bytes:
    """Mark the story whose file has this name, or its number."""
    found = stories(edits.text_of(data))
    same = [found[stem]] if stem in found else [story for key, story in found.items() if number(key) == number(stem)]
    if len(same) != 1 or statuses.meaning(same[0].word).is_finished:
        return data
    return edits.replace(data, same[0].span, "done")
