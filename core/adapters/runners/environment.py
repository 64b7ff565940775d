"""Turning an environment that leads into the main checkout to a worktree, so that a check tests the agent's work."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePath

from paneward.core.adapters.agents.adapter import adapter_for
from paneward.core.adapters.agents.profiles import built_in
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.runners import venv_overlay
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_end, write_atomically
from paneward.core.model.record import Record

SEARCH_PATHS = (
    *("PATH", "PYTHONPATH", "MYPYPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "GOPATH", "ERL_LIBS"),
    *("JULIA_LOAD_PATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PKG_CONFIG_PATH"),
)
PROJECT_PATHS = ("BUNDLE_GEMFILE", "GOWORK", "UV_PROJECT", "PIPENV_PIPFILE", "JULIA_PROJECT")
"""Each names the project to work on."""
BUILD_PATHS = ("CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT")
"""Each names where results go. Shared, they would let one checkout run what another built."""


class Tracked(Record, frozen=True):
    files: frozenset[str]
    folders: frozenset[str]
    has_python: bool


class WorktreeEnvironment:
    def __init__(self, area: Area) -> None:
        self.area = area
        self._main = area.folder.resolve()
        self._tracked: Tracked | None = None

    async def turned_to(self, worktree: Path, env: Mapping[str, str]) -> dict[str, str]:
        """The environment, with the worktree in the place of the main checkout."""
        tracked, turned = await self._read_tracked(env), dict(env)
        for name in env.keys() & SEARCH_PATHS:
            entries = (self._entries(entry, worktree, tracked, name) for entry in env[name].split(os.pathsep))
            turned[name] = os.pathsep.join(entry for each in entries for entry in each)
        for name in env.keys() & {*PROJECT_PATHS, *BUILD_PATHS}:
            inner = self._inside(env[name])
            if inner and (name in BUILD_PATHS or inner in tracked.folders or (worktree / inner).exists()):
                turned[name] = str(worktree / inner)
        for venv in (worktree / (self._inside(env.get("VIRTUAL_ENV", "")) or ".venv"), worktree / ".venv"):
            if (venv / "pyvenv.cfg").exists():
                turned |= {"VIRTUAL_ENV": str(venv), "PATH": _first(venv / "bin", turned.get("PATH", os.defpath))}
                break
        if tracked.has_python and (worktree / ".git").is_file():
            folder, users = self._python_folder(worktree, tracked), env.get("VIRTUAL_ENV")
            turned["PYTHONPATH"] = _first(folder, turned.get("PYTHONPATH", ""))
            is_users = users == turned.get("VIRTUAL_ENV")
            if users and is_users and venv_overlay.leads_into(Path(users), [self._main, *_worktrees_beside(worktree)]):
                own = venv_overlay.make(Path(users), folder)
                turned |= {"VIRTUAL_ENV": str(own), "PATH": _first(own / "bin", turned.get("PATH", os.defpath))}
        for name, program in built_in().items():
            if program.trust_variable and adapter_for(name, env).lends_trust(self._main, worktree):
                turned.setdefault(program.trust_variable, "true")
        return turned

    async def link_packages(self, worktree: Path, env: Mapping[str, str]) -> None:
        """Give a worktree with no node_modules links to the repo's workspace packages, as they are in the worktree.

        Node looks for other packages in the folders above. A worktree outside the checkout gets links to those too,
        but for a fresh checkout, which is there to show that the commit needs nothing of the user's.
        """
        modules = self._main / "node_modules"
        if not modules.is_dir() or os.path.lexists(worktree / "node_modules"):
            return
        tracked, links = await self._read_tracked(env), dict[Path, str]()
        needs_all = not self._inside(str(worktree)) and not worktree.is_relative_to(self.area.checkouts)
        for path in (*modules.glob("[!.@]*"), *modules.glob("@*/*"), *modules.glob(".bin/*")):
            link = worktree / path.relative_to(self._main)
            inner = self._inside(str(path)) if path.is_symlink() else None
            if inner and (inner in tracked.folders or inner in tracked.files):
                links[link] = os.path.relpath(worktree / inner, link.parent)
            elif needs_all:
                links[link] = str(path)
        if links and (await Git(worktree, env).attempt("check-ignore", "--quiet", "node_modules/")).code == 0:
            for link, target in links.items():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)

    def _inside(self, path: str) -> str | None:
        """The path's name within the main checkout, if it is there."""
        if not path.startswith(os.sep):
            return None
        real = PurePath(os.path.realpath(path))
        return str(real.relative_to(self._main)) if real.is_relative_to(self._main) else None

    def _entries(self, entry: str, worktree: Path, tracked: Tracked, variable: str) -> list[str]:
        """What stands for one entry of a search path. A tracked one goes, or it would supply what an agent deleted."""
        inner = self._inside(entry)
        if inner is None:
            return [entry]
        is_replaced = inner in tracked.folders or inner in tracked.files
        if is_replaced and variable == "PATH":  # Unless it also has programs that no worktree gets.
            programs = (path for path in Path(entry).glob("*") if path.is_file() and os.access(path, os.X_OK))
            is_replaced = all(str(PurePath(inner, path.name)) in tracked.files for path in programs)
        return [str(worktree / inner)] if is_replaced else [str(worktree / inner), entry]

    async def _read_tracked(self, env: Mapping[str, str]) -> Tracked:
        if self._tracked is None:
            listing = await Git(self.area.folder, env)("ls-files", "-z", "--recurse-submodules")
            files = frozenset(listing.split("\0")) - {""}
            parents = {name.rpartition("/")[0] for name in files}
            folders = {str(folder) for name in parents for folder in (PurePath(name), *PurePath(name).parents)}
            self._tracked = Tracked(files, frozenset(folders), any(name.endswith(".py") for name in files))
        return self._tracked

    def _python_folder(self, worktree: Path, tracked: Tracked) -> Path:
        """The folder with the worktree's sitecustomize.py. It is in git's own folder, and goes with the worktree."""
        folder = Git(worktree, {}).private.resolve() / "paneward-python"
        places = (worktree.resolve(), self._main, folder.parent.parent)
        contents = {
            "places": b"\0".join(map(os.fsencode, places)),
            "tracked": b"\0".join(map(os.fsencode, sorted(tracked.folders))),
            "sitecustomize.py": Path(__file__).with_name("redirect_imports.py").read_bytes(),
        }
        for name, content in contents.items():
            if not (folder / name).exists() or (folder / name).read_bytes() != content:
                write_atomically(folder / name, content)
        return folder


def _worktrees_beside(worktree: Path) -> list[Path]:
    """All linked worktrees of the same repo, as git's folder names them."""
    links = Git(worktree, {}).private.parent.glob("*/gitdir")
    return [
        Path(os.path.normpath(link.parent / name)).parent for link in links if (name := read_end(link, 10_000).strip())
    ]


def _first(folder: Path, search_path: str) -> str:
    return f"{folder}{os.pathsep}{search_path}" if search_path else str(folder)
