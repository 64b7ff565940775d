"""The slowest of many 1 MB tasks that are made to be slow to parse."""

import asyncio
import contextlib
import tempfile
import time
from pathlib import Path

from benchmarks.figures import show
from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.selection import Selection
from paneward.core.services.planner import source_of

SIZE = 1_000_000
MARKUP = ["[", "![[", "[a](", "[a](<", "*a ", "*_", "~~a", "`a``", "<", "<!--", "<a b='", "&#", "\\", " ", "|", ">"]
MARKUP += ["- ", "(", "1, ", "a.", "depends on ", "(depends on) ", "blocked by 1 ", "status: ", "- [ ] ", "#"]
LINES = ["\n", "a\n", "a\n\n", "- a\n", "- [ ] a\n", "> a\nb\n", "# a\n", "[a]: b '\n", "[a\n", "```\n", "Status: a\n"]
LINES += ["|a" * 999 + "\n" + "|-" * 999 + "\n" + "a\n" * 60 + "\n", "- " * 19 + "a\n", "a" * 99 + "\n"]
YAML = ["[", "{a: ", "[a, ", "a, ", "- ", "? ", "&a [*a], ", "\n- a  ", "\n  a", " ", "'", "\n"]


def _filled(unit, size=SIZE):
    return unit * (size // len(unit))


def texts():
    for unit in MARKUP:
        for width in (80, 4900, SIZE):
            yield f"{unit!r} in lines of {width}", "## Blocked by\n" + _filled(f"{_filled(unit, width - 1)}\n")
    for unit in LINES:
        yield repr(unit[:20]), "## Dependencies\n" + _filled(unit)
    for unit in YAML:
        for start in ("", "["):
            yield f"YAML {start + unit!r}", f"---\ndepends_on: {start}{_filled(unit, 130_000)}\n---\n# A task\n"


def timings():
    for file, place in (("1.md", ""), ("feature/tasks.md", ""), ("TODO.md", "TODO.md")):
        with tempfile.TemporaryDirectory() as top:
            area, path = Area(Path(top), "main", Config()), Path(top, file)
            batch = Batch("main", "b", "n", 0, "main", "claude", 1, tasks_dir=str(Path(top, place)))
            path.parent.mkdir(exist_ok=True)
            for name, text in texts():
                path.write_text(text if text.startswith("---") else f"- [ ] Status\n\n{text}")
                began = time.process_time()
                with contextlib.suppress(UserError):
                    asyncio.run(source_of(area, batch, None).read(batch, Selection()))
                yield time.process_time() - began, f"{file}: {name}"


def awkward_tasks():
    found = list(timings())
    slowest = max(found)[0]
    show(f"The slowest of {len(found)} awkward 1 MB tasks, read or refused", f"{slowest:.1f} s", "2 s", slowest < 2)
