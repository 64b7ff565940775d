"""paneward.toml, and the copy of it that holds the settings in force."""

import contextlib
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_document, write_atomically
from paneward.core.config import FILE_NAME, Config
from paneward.core.model.errors import UserError
from paneward.core.parsing.config_file import parse_config


def path(area: Area) -> Path:
    """Not named paneward.toml, which would make its folder a root."""
    return area.home / "settings.toml"


def keep(area: Area) -> None:
    """Copy paneward.toml, if it still holds the settings in force."""
    if area.config == Config():
        path(area).unlink(missing_ok=True)
        return
    with contextlib.suppress(FileNotFoundError, UserError):
        text = read_document(area.root / FILE_NAME)
        if parse_config(text) == area.config:
            write_atomically(path(area), text.encode(), durable=True)


def read(area: Area) -> Config | None:
    try:
        return parse_config(read_document(path(area)))
    except (OSError, UserError):
        return None
