"""A checklist's top-level boxes as tasks, each with an id that does not depend on its place."""

import re
import textwrap
import unicodedata
import zlib
from collections import Counter

from paneward.core.model.record import Record
from paneward.core.model.text import plain
from paneward.core.parsing import boxes, edits
from paneward.core.parsing.boxes import Box
from paneward.core.parsing.task_names import slug


class Item(Record, frozen=True):
    id: str
    name: str
    """Made of its title alone. It is the id, unless another item has that title too."""
    anchor: str
    """Tells items of one title apart, by their section and their indented lines."""
    details: str
    box: Box


def items(text: str) -> list[Item]:
    lines, found = text.split("\n"), []
    seen: Counter[str] = Counter()
    for box in boxes.read(text):
        if box.is_nested:
            continue
        title = " ".join(unicodedata.normalize("NFC", box.title).casefold().split()).removesuffix(".")
        name = slug(title)
        name += "" if name.replace("-", " ") == title else f"-{_digest(title)}"
        details = textwrap.dedent("\n".join(line.rstrip() for line in lines[box.span.line + 1 : box.end]))
        content = " ".join([title, box.section, *re.sub(r"\[.?\]", "", details).split()])
        seen[content] += 1
        found.append(Item(name, name, f"{name}-{_digest(f'{content} {seen[content]}')}", details, box))
    count = Counter(item.name for item in found)
    return [item.but(id=item.anchor) if count[item.name] > 1 else item for item in found]


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:6]


def tick(data: bytes, task_id: str, anchor: str) -> bytes:
    """Tick the item that was planned with this id and anchor, if it is still there."""
    found = items(edits.text_of(data))
    item = next((i for i in found if i.anchor == anchor), None) or next((i for i in found if i.id == task_id), None)
    if item is None or item.box.is_ticked:
        return data
    marks = [each.box.mark for each in found if each.box.mark in ("x", "X")]
    return edits.replace(data, item.box.span, marks[0] if marks else "x")


def add(data: bytes, text: str) -> bytes:
    """Add an item after the last open one, since a list often ends with a section of what is done."""
    old = edits.text_of(data)
    lines, found = old.split("\n"), [item.box for item in items(old)]
    last = next((box for box in reversed(found) if not box.is_ticked), None)
    lead = plain(lines[last.span.line][: last.span.start - 1]) if last else "- "
    title, _, details = text.partition("\n")
    new = f"{lead}[ ] {title}\n" + textwrap.indent(f"{details}\n" if details else "", " " * max(len(lead), 2))
    return edits.insert(data, last.end if last else len(lines), new)
