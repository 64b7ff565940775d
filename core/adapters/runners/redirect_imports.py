"""Makes Python import from a worktree what an editable install would import from another checkout.

It is copied, as sitecustomize.py, into a folder on PYTHONPATH, so it runs in the project's own Python, whichever that
is: it keeps to the standard library and to old syntax. Beside it, `places` names the worktree, the main checkout and
git's folder of worktrees, and `tracked` lists the folders that git tracks.
"""

# pathlib would slow the start of every Python.
# ruff: noqa: PTH110, PTH113, PTH114, PTH117, PTH118, PTH120, PTH123
import os
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

HERE = os.path.dirname(__file__)
_real = lru_cache(maxsize=None)(os.path.realpath)


@lru_cache(maxsize=2)
def _listed(name: str) -> "list[str]":
    with open(os.path.join(HERE, name), "rb") as file:
        return os.fsdecode(file.read()).split("\0")


def _is_in(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


@lru_cache(maxsize=4096)
def _worktree_around(folder: str) -> "str | None":
    """The top of the repo's linked worktree that holds this folder, wherever that is."""
    try:
        with open(os.path.join(folder, ".git"), "rb") as file:
            private = os.fsdecode(file.read()).partition("gitdir: ")[2].rstrip("\n")
    except OSError:
        private = ""
    if private and os.path.dirname(_real(os.path.join(folder, private))) == _listed("places")[2]:
        return folder
    parent = os.path.dirname(folder)
    return None if parent == folder else _worktree_around(parent)


@lru_cache(maxsize=4096)
def _twin(folder: str) -> "str | None":
    """The worktree's counterpart of a tracked folder in another checkout."""
    worktree, main, _ = _listed("places")
    if not os.path.isabs(folder) or _is_in(_real(folder), worktree):
        return None
    folder = _real(folder)
    # A `pip install -e .` in another worktree may have turned a shared venv to that one.
    checkout = _worktree_around(folder) or main
    if not _is_in(folder, checkout):
        return None
    name = os.path.relpath(folder, checkout)
    return os.path.normpath(os.path.join(worktree, name)) if name in _listed("tracked") else None


def _is_beside_script(module: str) -> bool:
    """Whether it belongs to a script that was run from another checkout on purpose, such as a trusted check."""
    if not (sys.path and getattr(sys, "argv", None) and os.path.isfile(sys.argv[0]) and _twin(sys.path[0])):
        return False
    return PathFinder.find_spec(module.partition(".")[0], sys.path[:1]) is not None


class WorktreeFinder:
    """Asks the other finders, and moves what they found. So it needs to know no build backend."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if _is_beside_script(name):
            return None
        path = path and [_twin(str(folder)) or folder for folder in path]
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                return _moved(spec)
        return None


def _moved(spec: ModuleSpec) -> "ModuleSpec | None":
    if not (spec.has_location and spec.origin):
        return spec
    folder, file = os.path.split(os.path.realpath(spec.origin) if os.path.islink(spec.origin) else spec.origin)
    twin = _twin(folder)
    if twin is None:
        return spec
    if not os.path.exists(os.path.join(twin, file)):
        message = "No module named " + repr(spec.name) + " in this worktree"
        raise ModuleNotFoundError(message, name=spec.name)
    return spec_from_file_location(spec.name, os.path.join(twin, file))


def _run_hidden_sitecustomize() -> None:
    """Run the sitecustomize that this one hides, if there is one."""
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.path[:] = [_twin(entry) or entry for entry in sys.path]
    sys.meta_path.insert(0, WorktreeFinder())
    _run_hidden_sitecustomize()
