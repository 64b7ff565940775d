"""Which paths `verify.protect` covers. pathspec matches them, as for a .gitignore."""

import re
from collections.abc import Sequence

_PLAIN_SET = r"\[!?[\w.-]+\]"
_ANY_SET = r"\[[!^]?[^][\\/!^][^][\\/]*\]"
_NO_SET = r"\["
_STARS_IN_A_NAME = re.compile(r"\*{3,}|(?<=[^/])\*\*|\*\*(?=[^/])")


def protected(paths: Sequence[str], globs: Sequence[str]) -> list[str]:
    """The paths that are protected. The last glob that matches decides, and one that begins with `!` frees a path."""
    if not globs:
        return []
    from pathspec import PathSpec  # Most projects protect nothing, and need not import it.

    lines = []
    for glob in globs:
        if glob.startswith("!"):
            lines += [f"!{line}" for line in _as_gitignore(_escape(glob[1:], _PLAIN_SET))]
        else:  # Brackets may be part of a name, as in app/[id]/page.tsx. In doubt, more is protected.
            for reading in {_escape(glob, sets) for sets in (_PLAIN_SET, _ANY_SET, _NO_SET)}:
                lines += _as_gitignore(reading)
    spec = PathSpec.from_lines("gitignore", lines, backend="simple")
    return [path for path in paths if spec.match_file(path.replace("\n", "\0"))]  # Its `**` stops at a newline.


def _escape(glob: str, sets: str) -> str:
    """Escape what pathspec would drop or refuse, such as a last space or `[z-a]`. Escapes and `sets` are kept."""

    def escaped(part: re.Match[str]) -> str:
        is_backwards = any(low > high for low, high in re.findall(r"(?=([^[])-([^]]))", part[0]))
        return f"\\{part[0]}" if len(part[0]) == 1 or is_backwards else part[0]

    return re.sub(rf"\\[][*?#! ]|{sets}|[\[\\\s]", escaped, glob)


def _as_gitignore(glob: str) -> list[str]:
    """Lines that together match the glob. Unlike git, it takes `./a` for `/a`, and `**` always crosses folders."""
    if not (name := glob.removeprefix("./").strip("/")):
        return []
    start = "/" if "/" in glob.rstrip("/") else "**/"
    # pathspec takes `a/*` for the files in `a` alone, so what lies below a match gets a line of its own.
    ends = ["/**"] if glob.endswith("/") else ["", "/**"]
    return [start + each + end for each in _spread(re.sub(r"\*{2,}$", "*", name)) for end in ends]


def _spread(name: str) -> list[str]:
    """Write `a**b` as both `a*b` and `a*/**/*b`."""
    stars = _STARS_IN_A_NAME.search(name)
    if stars is None:
        return [name]
    before, after = name[: stars.start()], _spread(name[stars.end() :])
    return [before + middle + rest for middle in ("*", "*/**/*") for rest in after]
