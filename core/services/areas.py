"""The area that a command is about, and its settings when paneward.toml is gone or broken."""

import os
from itertools import takewhile
from pathlib import Path

from paneward.core.adapters.storage import kept_config
from paneward.core.adapters.storage.workspace import Area, find_area
from paneward.core.config import FILE_NAME, Config
from paneward.core.model.errors import UserError


def open_area(start: Path, name: str | None, *, new_batch: bool, any_config: bool) -> tuple[Area, str]:
    """Returns the area, and a warning or "". With `any_config`, a broken paneward.toml is only a warning."""
    try:
        area = find_area(start, name, new_batch=new_batch)
    except UserError as error:
        if not any_config:
            raise
        area = find_area(start, name, new_batch=new_batch, config=Config())
        kept = kept_config.read(area)
        used = "the settings that the batch last ran with" if kept else "the default settings"
        return Area(area.root, area.name, kept or area.config), f"{error}. This command uses {used}"
    ignored = ignored_file(start, area)
    if (held := _with_earlier_settings(area, new_batch=new_batch)) is not None:
        return held
    # With the defaults, a batch that lost its paneward.toml to `git clean` would go on with no checks.
    kept = None if (area.root / FILE_NAME).exists() else kept_config.read(area)
    if kept is None or not area.state_file.exists() or (new_batch and _is_finished(area)):
        return area, ignored
    return Area(area.root, area.name, kept), config_is_gone(area)


def ignored_file(start: Path, area: Area) -> str:
    """A warning of a paneward.toml between the root and where the command was run, or ""."""
    below = takewhile(lambda folder: not (folder / ".git").exists(), (start, *start.parents))
    found = next(
        (folder / FILE_NAME for folder in below if folder != area.root and (folder / FILE_NAME).exists()), None
    )
    if found is None or not start.is_relative_to(area.root) or start.is_relative_to(area.worktrees):
        return ""
    return f"{found} is not read, since settings are the whole repo's; put them in {area.root / FILE_NAME}"


def config_is_gone(area: Area) -> str:
    return (
        f"{FILE_NAME} is gone, so the batch keeps the settings in {kept_config.path(area)}; "
        "copy that file back, or delete it to use the defaults"
    )


def _is_finished(area: Area) -> bool:
    from paneward.core.adapters.storage.store import FileStore

    batch = FileStore(area).load()
    return batch is None or all(issue.is_final for issue in batch.tasks)


def _with_earlier_settings(area: Area, *, new_batch: bool) -> tuple[Area, str] | None:
    """The area with the settings that its batch had, unless a person's edit is why the file now says otherwise."""
    kept = kept_config.read(area) or Config()
    if kept == area.config or not area.state_file.exists() or not (area.root / FILE_NAME).exists():
        return None
    import asyncio

    from paneward.core.adapters.git.repo import Git
    from paneward.core.adapters.git.settings_file import SettingsFile
    from paneward.core.adapters.storage.store import FileStore
    from paneward.core.rules import settings
    from paneward.core.services.current_batch import with_git

    try:
        batch = FileStore(area).load()
    except UserError:  # The command itself says what is wrong with it.
        return None
    if batch is None or not batch.nonce:
        return None
    earlier = Area(area.root, area.name, kept)
    file = SettingsFile(earlier, Git(area.root, os.environ))
    # A new batch takes the settings of whatever is checked out, unless that is an agent's unmerged work.
    if new_batch and _is_finished(area):
        unmerged = settings.unmerged_changes(with_git(earlier, os.environ, batch))
        if not asyncio.run(file.has_checked_out(unmerged)):
            return None
    is_from_git = asyncio.run(file.is_from_git())
    why = settings.why_held(with_git(earlier, os.environ, batch), is_from_git=is_from_git)
    return (earlier, f"{FILE_NAME}: {why}") if why else None
