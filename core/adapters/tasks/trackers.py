"""Trackers that keep their tasks as data, which paneward does not read."""

from pathlib import Path

from paneward.core.model.errors import UserError

SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".db", ".csv")
_TOOLS = {"tasks.json": "Task Master", "issues.jsonl": "Beads", "beads.jsonl": "Beads", "prd.json": "Ralph"}


def found_in(folder: Path) -> Path | None:
    known = [path for name in _TOOLS for path in (folder / name, folder / "tasks" / name) if path.is_file()]
    return next(iter([*known, *sorted(folder.glob("*.json")), *sorted(folder.glob("*.jsonl"))]), None)


def refusal(path: Path) -> UserError:
    kind = "JSON" if "json" in path.suffix.lower() else path.suffix[1:].upper()
    like = f", as {_TOOLS[path.name]} keeps one" if path.name in _TOOLS else ""
    return UserError(
        f"{path} is a {kind} tracker{like}, and paneward reads only Markdown; "
        "export its tasks as a file each, or as a checklist"
    )
