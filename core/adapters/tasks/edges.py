"""Resolving the names in a task's frontmatter and body to the tasks that it waits on."""

from collections.abc import Callable, Iterable
from pathlib import Path

from paneward.core.adapters.system.files import read_document
from paneward.core.adapters.tasks import task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.task_files import TaskFile
from paneward.core.model.assignment import label
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Dependency
from paneward.core.model.text import one_line
from paneward.core.parsing import frontmatter
from paneward.core.parsing.dependencies import Mention, MentionKind, Names, declared, mentions
from paneward.core.rules.scheduling import admission
from paneward.core.rules.scheduling.graph import descendants

Find = Callable[[str], CatalogEntry | None]
_NEEDED_BOTH_WAYS = "though a subtask does, since each needs the other; list the dependency on the task that goes last"


def no_such_task(catalog: Catalog, place: str, name: str, whose: str) -> UserError:
    if rivals := catalog.candidates(name):
        return UserError(f"{whose}{label(name)}, which may be {_ids(rivals, ' or ')}; write the whole id")
    return UserError(f"{whose}{label(name)}, but {place} has no such task; its tasks are {_ids(catalog.tasks, ', ')}")


def _ids(entries: list[CatalogEntry], between: str) -> str:
    return one_line(between.join(entry.id for entry in entries), 200)


def read(catalog: Catalog, find: Find, entry: CatalogEntry, place: str) -> tuple[tuple[Dependency, ...], list[str]]:
    """Its dependencies, and a warning for each that means no task."""
    file, warnings = entry.require_file(), {}

    def must_find(name: str) -> str:
        if found := find(name):
            return found.id
        raise no_such_task(catalog, place, name, f"{file.path} depends on ")

    def resolved(mentioned: list[Mention]) -> list[str]:
        ids = []
        for mention in mentioned:
            name, is_blocker = one_line(mention.name, 200), mention.kind is MentionKind.BLOCKER
            found = None if mention.kind is MentionKind.PROSE else find(mention.name)
            if found and (not found.is_note or (is_blocker and found.source in catalog.by_source)):
                if found.id != entry.id:
                    ids.append(found.id)
            elif is_blocker and not (found or file.depends_on) and catalog.could_be_task(name):
                ids.append(name := name.removeprefix("#"))
                warnings[name] = _waits_on_unknown(name)
            elif is_blocker or not found:
                warnings.setdefault(name, f'does not wait on "{name}", which is no task here')
        return ids

    listed = [*map(must_find, file.depends_on), *resolved([Mention(name) for name in file.dependencies])]
    with task_files.reading(file.path):
        in_body = _of_feature(catalog, entry) if entry.source.endswith("/") else _of_file(catalog, find, file)
        for mention in [each for each in in_body if each.kind is MentionKind.LISTED]:
            if _is_mutual(catalog, find, entry, mention):
                in_body.remove(mention)
                name = mention.name
                warnings[name] = f'and {label(name)} list each other under "Dependencies"; it goes first'
    depends_on = admission.dependencies_from(("frontmatter", listed), ("body", resolved(in_body)))
    return depends_on, [f"warning: {label(entry.id)} {text}" for text in warnings.values()]


def of_listed(catalog: Catalog, entry: CatalogEntry) -> tuple[tuple[Dependency, ...], list[str]]:
    """The same for a task of a list. What the list lacks may be open, so it is waited on."""
    file = entry.require_file()
    ids = [name for name in _listed_ids(catalog, file.depends_on) if name != entry.id]
    unknown = [name for name in dict.fromkeys(ids) if name not in catalog.by_id]
    warnings = [f"warning: {label(entry.id)} {_waits_on_unknown(name)}" for name in unknown]
    for name in (name for name in file.dependencies if name not in ids):
        if _leads_to(catalog, name, entry.id):
            warnings.append(f"warning: {label(entry.id)} does not wait on {label(name)}, {_NEEDED_BOTH_WAYS}")
        else:
            ids.append(name)
    return admission.dependencies_from(("list", ids)), warnings


def _listed_ids(catalog: Catalog, names: Iterable[str]) -> list[str]:
    ids = (name if name in catalog.by_id else name.strip().removeprefix("#") for name in names)
    return [one_line(name, 100) for name in ids if name]


def _leads_to(catalog: Catalog, start: str, goal: str) -> bool:
    """Whether one task of a list, or a step of it, waits for another, however indirectly."""
    seen, frontier = {start}, [start]
    while frontier and goal not in seen:
        entry = catalog.by_id.get(frontier.pop())
        if entry and entry.file and not entry.meaning.is_finished:
            new = {*_listed_ids(catalog, entry.file.depends_on), *entry.file.dependencies} - seen
            seen |= new
            frontier += new
    return goal in seen


def _waits_on_unknown(name: str) -> str:
    return f"waits on {label(name)}, which is no one task here; `paneward done` waves it through"


def subtasks(catalog: Catalog, entry: CatalogEntry, declared: Callable[[CatalogEntry], Iterable[str]]) -> list[str]:
    """The subtasks that it waits for: all but those that themselves wait for it, however indirectly."""
    children = catalog.subtasks.get(entry.id, [])
    waiters: dict[str, list[str]] = {child.id: [] for child in (entry, *children)}
    frontier = [child for child in children if child.id != entry.id]
    for each in frontier:
        for name in (*declared(each), *(child.id for child in catalog.subtasks.get(each.id, ()))):
            if name not in waiters and (other := catalog.by_id.get(name)) and not other.meaning.is_finished:
                frontier.append(other)
            waiters.setdefault(name, []).append(each.id)
    behind = {entry.id, *descendants(waiters, entry.id)}
    return [child.id for child in children if child.id not in behind]


def _of_file(catalog: Catalog, find: Find, file: TaskFile) -> list[Mention]:
    names = Names(exact=catalog.exact, title_of=lambda name: other.title if (other := find(name)) else None)
    # Where the frontmatter has the list, a "Dependencies" section is commentary, often with outdated numbers.
    return [
        each for each in mentions(file.body, names) if not (each.kind is MentionKind.LISTED and file.lists_dependencies)
    ]


def _is_mutual(catalog: Catalog, find: Find, entry: CatalogEntry, mention: Mention) -> bool:
    """Whether it names a later task that names it back, as stories do that merely touch each other."""
    other = find(mention.name)
    if not (other and other.file and task_files.order(other.id) > task_files.order(entry.id)):
        return False
    return any((back := find(each.name)) and back.id == entry.id for each in _of_file(catalog, find, other.file))


def _of_feature(catalog: Catalog, entry: CatalogEntry) -> list[Mention]:
    """The other features that it names in full. Numbers there mean its own steps and phases."""
    texts = [entry.require_file().body]
    for path in (Path(entry.source, name) for name in ("spec.md", "proposal.md", "requirements.md")):
        if path.is_file():
            with task_files.reading(path):
                text = read_document(path)
            texts.append(text.split("\n", frontmatter.header_lines(text))[-1])
    names = {name for name, other in catalog.exact.items() if not (other.is_note or name.isdecimal())}
    return [Mention(name) for text in texts for name in declared(text, names=names) if name in names]
