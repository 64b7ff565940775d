"""Writing a new task in the convention of those beside it."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path

from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.entries import TASKS
from paneward.core.adapters.tasks.task_files import GOAL
from paneward.core.model.text import one_line
from paneward.core.parsing import task_names
from paneward.core.parsing.statuses import Meaning, StatusPlace


def write_file(folder: Path, catalog: Catalog, text: str, used: Collection[str]) -> Path:
    """Write a new task file. `used` are the keys of the ids that a batch has had, whose files may have gone."""
    title, details = _split(text)
    tasks = [entry for entry in catalog.entries if not entry.is_note and not entry.source.endswith("/")]
    is_goal = bool(tasks) and all(Path(entry.source).name == GOAL for entry in tasks)
    for stem in _stems(tasks, title):
        path = folder / stem / GOAL if is_goal else folder / f"{stem}.md"
        if not {task_names.key(name) for name in (stem, "".join(task_names.short(stem) or ()))}.isdisjoint(used):
            continue
        if catalog.candidates(stem) or task_names.is_note(stem) or (folder / stem).exists() or path.exists():
            continue
        path.parent.mkdir(exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            head = f"---\nstatus: FUTURE\n---\n# {title}\n" if is_goal else _head(tasks, stem, title)
            file.write(f"{head}\n{details}\n" if details else head)
        return path
    raise AssertionError


def write_feature(folder: Path, catalog: Catalog, text: str) -> Path:
    title, details = _split(text)
    stems = _stems([entry for entry in catalog.entries if not entry.is_note], title)
    path = next(folder / stem for stem in stems if not (catalog.candidates(stem) or (folder / stem).exists()))
    path.mkdir()
    head = f"# Tasks: {title}\n\n- [ ] {title}\n"
    (path / TASKS).write_text(f"{head}\n{details}\n" if details else head, "utf-8")
    return path


def _split(text: str) -> tuple[str, str]:
    first, _, rest = text.partition("\n")
    title = one_line(first, 120)
    return title, rest.strip("\n") if title == " ".join(first.split()) else text


def _stem(entry: CatalogEntry) -> str:
    path = Path(entry.source)
    return path.parent.name if path.name == GOAL else path.name.removesuffix(".md")


def _stems(tasks: list[CatalogEntry], title: str) -> Iterator[str]:
    """Names to try, without end. Archived tasks count, so that no number is used twice."""
    slug, present = task_names.slug(title), [_stem(entry) for entry in tasks if not entry.is_archived]
    numbered = [(short, _stem(entry)) for entry in tasks if (short := task_names.short(_stem(entry)))]
    if not numbered or sum(bool(task_names.short(stem)) for stem in present) * 2 < len(present):
        is_dated = any(task_names.DATE.match(stem) for stem in present)
        # A leading number would be taken for its id, which another task may have.
        name = f"{date.today()}-{slug}" if is_dated else f"task-{slug}" if slug[0].isdecimal() else slug
        return itertools.chain([name], (f"{name}-{count}" for count in itertools.count(2)))
    prefix = Counter(short[0] for short, _ in numbered).most_common(1)[0][0]
    like = [(re.findall(r"[0-9]+", number), number, stem) for (own, number), stem in numbered if own == prefix]
    parts, number, stem = max(like, key=lambda each: list(map(int, each[0])))
    rest = stem[len(prefix + number) :]
    # Where every number has several parts, as stories do, the last one counts on. Otherwise a part is a subtask.
    kept = len(parts) - 1 if all(len(each[0]) > 1 for each in like) else 0
    start = "".join(re.findall(r"[0-9]+[a-z]?[.-]", number)[:kept])
    between = found[0] if (found := re.match(r" - |[-_ ]|\.(?!story$) ?", rest)) else ""
    ending = between + (f"n{slug}" if slug[0].isdecimal() else slug) if between else ""
    if rest.endswith(".story"):
        ending += ".story"
    return (f"{prefix}{start}{n:0{len(parts[kept])}}{ending}" for n in itertools.count(int(parts[kept]) + 1))


def _head(tasks: list[CatalogEntry], stem: str, title: str) -> str:
    """The title, and a status where the others have theirs."""
    stated = [
        (entry.file, entry.meaning)
        for entry in tasks
        if entry.file and entry.file.form not in (None, StatusPlace.STRAY)
    ]
    if not stated:
        return f"# {title}\n"
    last = stated[-1][0]
    words = Counter(file.status or "" for file, meaning in stated if meaning is Meaning.OPEN)
    unstarted = (w for w, _ in words.most_common() if re.fullmatch(r"(?i)to.?do|open|ready[\w -]*|approved|backlog", w))
    word = next(unstarted, "open" if (last.status or "").islower() else "To Do")
    if last.form is StatusPlace.FRONTMATTER:
        own = "".join(task_names.short(stem) or ())
        fields = f"id: {own.upper() if last.stated_id.isupper() else own}\n" if last.stated_id and own else ""
        return f"---\n{fields}title: {json.dumps(title, ensure_ascii=False)}\nstatus: {word}\n---\n\n# {title}\n"
    return f"# {title}\n\n" + (f"## Status\n\n{word}\n" if last.form is StatusPlace.HEADING else f"Status: {word}\n")
