"""What one task waits on, from its frontmatter and its body."""

from collections.abc import Callable
from pathlib import Path

from paneward.core.adapters.system.files import read_document
from paneward.core.adapters.tasks import task_files
from paneward.core.adapters.tasks.catalog import Catalog, CatalogEntry
from paneward.core.adapters.tasks.task_files import TaskFile
from paneward.core.model.assignment import label
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Dependency
from paneward.core.model.text import one_line
from paneward.core.parsing import blockers, frontmatter
from paneward.core.parsing.blockers import Mention
from paneward.core.parsing.dependencies import declared
from paneward.core.rules.scheduling import admission

Find = Callable[[str], CatalogEntry | None]


def no_such_task(catalog: Catalog, place: Path, name: str, whose: str) -> UserError:
    if rivals := catalog.candidates(name):
        return UserError(f"{whose}{label(name)}, which may be {_ids(rivals, ' or ')}; write the whole id")
    return UserError(f"{whose}{label(name)}, but {place} has no such task; its tasks are {_ids(catalog.tasks, ', ')}")


def _ids(entries: list[CatalogEntry], between: str) -> str:
    return one_line(between.join(entry.id for entry in entries), 200)


def read(catalog: Catalog, find: Find, entry: CatalogEntry, place: Path) -> tuple[tuple[Dependency, ...], list[str]]:
    """Its dependencies, and a warning for each that means no task."""
    file, warnings = entry.require_file(), {}

    def sure(name: str) -> str:
        if found := find(name):
            return found.id
        raise no_such_task(catalog, place, name, f"{file.path} depends on ")

    def resolved(mentions: list[Mention]) -> list[str]:
        ids = []
        for mention in mentions:
            name, found = one_line(mention.name, 200), None if mention.is_prose else find(mention.name)
            if found and (not found.is_note or (mention.is_blocker and found.source in catalog.by_source)):
                ids += [found.id] * (found.id != entry.id)
            elif (
                mention.is_blocker
                and not (mention.is_prose or found or file.depends_on)
                and catalog.could_be_task(name)
            ):
                ids.append(name := name.removeprefix("#"))
                warnings[name] = f"waits on {label(name)}, which is no one task here; `paneward done` waves it through"
            elif mention.is_blocker or not found:
                warnings.setdefault(name, f'does not wait on "{name}", which is no task here')
        return ids

    listed = [*map(sure, file.depends_on)]
    listed += resolved([Mention(name, is_blocker=True) for name in file.dependencies])
    with task_files.reading(file.path):
        mentions = _of_feature(catalog, entry) if entry.source.endswith("/") else _of_file(catalog, find, entry)
        for mention in [each for each in mentions if not each.is_blocker and _is_mutual(find, entry, each)]:
            mentions.remove(mention)
            warnings[mention.name] = f'and {label(mention.name)} list each other under "Dependencies"; it goes first'
    depends_on = admission.dependencies_from(("frontmatter", listed), ("body", resolved(mentions)))
    return depends_on, [f"warning: {label(entry.id)} {text}" for text in warnings.values()]


def _loose(find: Find, file: TaskFile) -> list[Mention]:
    found = blockers.mentions(file.body, lambda name: other.title if (other := find(name)) else None)
    # Where the frontmatter has the list, a "Dependencies" section is commentary, often with outdated numbers.
    return [mention for mention in found if mention.is_blocker or not file.lists_dependencies]


def _is_mutual(find: Find, entry: CatalogEntry, mention: Mention) -> bool:
    """Whether it names a later task that names it back, as stories do that merely touch each other."""
    other = find(mention.name)
    if not (other and other.file and task_files.order(other.id) > task_files.order(entry.id)):
        return False
    return any((back := find(each.name)) and back.id == entry.id for each in _loose(find, other.file))


def _of_file(catalog: Catalog, find: Find, entry: CatalogEntry) -> list[Mention]:
    file = entry.require_file()
    return [Mention(name, is_blocker=True) for name in declared(file.body, names=catalog.exact)] + _loose(find, file)


def _of_feature(catalog: Catalog, entry: CatalogEntry) -> list[Mention]:
    """Only another folder's whole name counts, since numbers there mean its own steps and phases."""
    texts = [entry.require_file().body]
    for path in (Path(entry.source, name) for name in ("spec.md", "proposal.md", "requirements.md")):
        if path.is_file():
            with task_files.reading(path):
                text = read_document(path)
            texts.append(text.split("\n", frontmatter.header_lines(text))[-1])
    names = {name for name, other in catalog.exact.items() if not (other.is_note or name.isdecimal())}
    return [Mention(name, is_blocker=True) for text in texts for name in declared(text, names=names) if name in names]
