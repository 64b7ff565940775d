"""New files that do not belong in a repository."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from paneward.core.model.flag import Flag, FlagKind, flag_naming
from paneward.core.model.record import Record

LARGE = 10 * 1024 * 1024
KEY_SIZES = range(100, 16 * 1024)
"""Files of these sizes are searched for a private key."""

_WHAT = {
    FlagKind.SECRET: "looks like a secret",
    FlagKind.DEPENDENCIES: "dependency folder",
    FlagKind.LARGE_FILE: "over 10 MB",
    FlagKind.LINK: "link out of the worktree",
    FlagKind.NESTED_REPO: "nested repository",
}
_SECRET_NAME = re.compile(
    r"(?:^|/)(?:\.env(?:[._-][^/]*)?|[^/]*\.(?:env|key|p12|pfx|ppk|jks|keystore)|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
    r"|[._]netrc|\.pypirc|\.pgpass|\.git-credentials|\.aws/credentials)$",
    re.IGNORECASE,
)
_HARMLESS_NAME = re.compile(
    r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|pub|public)(?:$|[._-])|\.(?:[jt]s|md|py)$",
    re.IGNORECASE,
)
# With the start of its body, since code and docs may well name the first line.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: [^\n]*+)*+[A-Za-z0-9+/]{40}"
)
_DEPENDENCY_FOLDER = re.compile(
    r"(?:^|/)(?:node_modules|bower_components|jspm_packages|\.pnpm-store|\.venv|\.tox|\.nox|site-packages"
    r"|__pypackages__|vendor/bundle|Pods|\.terraform)/"
)
_FOLDER_MARKER = re.compile(r"(.+/)(?:pyvenv\.cfg|conda-meta/history)|((?:.*/)?vendor/)(?:autoload\.php|modules\.txt)")
"""A file that shows its folder to hold installed packages, whatever the folder is called."""


class NewFile(Record, frozen=True):
    path: str
    size: int = 0
    text: str = ""
    """Given if the size is in KEY_SIZES."""
    link: str | None = None
    is_repo: bool = False


def dependency_folders(paths: Sequence[str]) -> dict[str, str]:
    """Each new path that lies in a dependency folder, with the outermost such folder."""
    marked = {found[1] or found[2] for path in paths if (found := _FOLDER_MARKER.fullmatch(path))}
    folders = {}
    for path in paths:
        ends = [found.end()] if (found := _DEPENDENCY_FOLDER.search(path)) else []
        if marked:
            ends += [slash.end() for slash in re.finditer("/", path) if path[: slash.end()] in marked]
        if ends:
            folders[path] = path[: min(ends)]
    return folders


def unfit_kind(file: NewFile) -> FlagKind | None:
    if file.is_repo:
        return FlagKind.NESTED_REPO
    if file.link is not None:
        # An absolute link is out in every other checkout, even if it points into this one.
        target = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), file.link))
        return FlagKind.LINK if f"{target}/".startswith(("/", "../")) else None
    if _SECRET_NAME.search(file.path) and not _HARMLESS_NAME.search(posixpath.basename(file.path)):
        return FlagKind.SECRET
    if _PRIVATE_KEY.search(file.text):
        return FlagKind.SECRET
    return FlagKind.LARGE_FILE if file.size > LARGE else None


def unfit_flag(kind: FlagKind, names: Iterable[str]) -> Flag:
    return flag_naming(kind, _WHAT[kind], names)


def unfit_flags(files: Iterable[NewFile], folders: Iterable[str]) -> list[Flag]:
    """One flag for each kind."""
    names = defaultdict(list, {FlagKind.DEPENDENCIES: list(folders)})
    for file in files:
        if kind := unfit_kind(file):
            names[kind].append(file.path)
    return [unfit_flag(kind, names[kind]) for kind in _WHAT if names[kind]]


def submodules(gitmodules: str) -> set[str]:
    return {path.strip().strip('"') for path in re.findall(r"(?m)^\s*path\s*=(.*)", gitmodules)}
