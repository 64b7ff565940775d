"""A copy of a program's `state_file` for each confined launch.

The program takes a lock beside that file, and replaces it in one step. It can do neither to a file that is mounted by
itself, and then writes into it, where another of its processes may read it half-written.
"""

import hashlib
import json
from pathlib import Path

from paneward.core.adapters.system.files import write_atomically


def copy_for(token: str, real: Path, folder: Path) -> Path:
    """While the real file stays the same, a launch goes on from the newest copy, so a question is asked only once."""
    content = real.read_bytes()
    copy = folder / f"{token}.{hashlib.sha256(content).hexdigest()[:16]}"
    if not copy.exists():
        others = [found for path in folder.glob(f"*{copy.suffix}") if (found := _read_whole(path))]
        write_atomically(copy, max(others)[1] if others else content)
    return copy


def put_away(token: str, top: Path) -> None:
    """Keep the copies of a launch that has ended, each in the place of the last such in its folder."""
    for copy in top.glob(f"*/{token}.*"):
        for older in copy.parent.glob("last.*"):
            older.unlink(missing_ok=True)
        copy.replace(copy.with_stem("last"))


def _read_whole(path: Path) -> tuple[int, bytes] | None:
    """Its time and content, or None if it is half-written."""
    try:
        modified, content = path.stat().st_mtime_ns, path.read_bytes()
        json.loads(content)
    except (OSError, ValueError):
        return None
    return modified, content
