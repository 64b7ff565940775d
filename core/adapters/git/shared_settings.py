"""git's config and hooks, which all worktrees share: reading them, naming a change, and keeping to the user's."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.system.files import MEGABYTE, read_end
from paneward.core.model.batch import Notice
from paneward.core.model.text import one_line, redact

Settings = dict[str, tuple[str, ...]]
"""The values by "SCOPE KEY". A hook's scope is `hook`, and its value a digest."""

_ROUTINE = re.compile(r"(?:branch|submodule|lfs|gui|maintenance|safe)\.|remote\..*\.gh-resolved$")
"""What git and its tools write by themselves, as for `push -u`."""
_PINNED = re.compile(r"(?:user|author|committer|gpg)\.|core\.hookspath$|commit\.gpgsign$")
_UNSET = {"commit.gpgsign": "false"} | {
    f"{who}.{what}": "" for who in ("author", "committer") for what in ("name", "email")
}
_SECRET = re.compile(r"(?i)header|token|password|credential|://[^/]*@")


def files(git: Git) -> list[Path]:
    home = Path(git.env.get("HOME") or "/")
    users = git.env.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig"
    config_home = Path(git.env.get("XDG_CONFIG_HOME") or home / ".config")
    return [git.common / "config", git.common / "config.worktree", Path(users), config_home / "git" / "config"]


async def read(git: Git) -> Settings:
    fields, found = (await git("config", "--list", "--show-scope", "-z")).split("\0"), Settings()
    for scope, entry in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = os.fsencode(entry).decode(errors="replace").partition("\n")
        if scope != "command" and not _ROUTINE.match(key):
            found[f"{scope} {key}"] = (*found.get(f"{scope} {key}", ()), value if has_value else "true")
    for path in sorted((git.common / "hooks").glob("*")):
        if path.suffix != ".sample" and path.is_file() and os.access(path, os.X_OK):
            found[f"hook {one_line(path.name)}"] = (hashlib.sha256(read_end(path, MEGABYTE).encode()).hexdigest(),)
    return found


def changed(before: Settings, after: Settings) -> list[str]:
    return [name for name in before | after if before.get(name) != after.get(name)]


def copy_hooks(git: Git, accepted: Settings, now: Settings, copy: Path) -> None:
    """Bring the copy up to date with those hooks that stand as they were accepted."""
    names = {name.removeprefix("hook ") for name in accepted if name.startswith("hook ")}
    for path in copy.glob("*"):
        if path.name not in names and path.is_file():
            path.unlink()
    for name in (name for name in names if accepted[f"hook {name}"] == now.get(f"hook {name}")):
        copy.mkdir(exist_ok=True)
        (copy / name).unlink(missing_ok=True)
        shutil.copy2(git.common / "hooks" / name, copy / name, follow_symlinks=False)
    for folder in (git.common / "hooks").glob("*/") if names and accepted == now else ():  # Such as pre-commit.d.
        if folder.is_dir():
            shutil.copytree(folder, copy / folder.name, dirs_exist_ok=True)


def pins(git: Git, accepted: Settings, now: Settings, copy: Path) -> str:
    """A config file that puts back the user's identity and hooks. It is empty while nothing has changed."""
    names = changed(accepted, now)
    hooks = copy if any(name.startswith("hook ") for name in names) else git.common / "hooks"
    in_order = sorted(
        accepted, key=lambda name: (name.startswith(("local", "worktree")), not name.startswith("system"))
    )
    values = {name.partition(" ")[2]: accepted[name][-1] for name in in_order}
    wanted = {
        key: value for key, value in (_UNSET | {"core.hookspath": str(hooks)} | values).items() if _PINNED.match(key)
    }
    return "".join(_entry(key, value) for key, value in wanted.items()) if names else ""


def _entry(key: str, value: str) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'

    section, _, name = key.rpartition(".")
    section, _, subsection = section.partition(".")
    return f"[{section}{subsection and f' {quoted(subsection)}'}]\n{name} = {quoted(value)}\n"


def with_pins(git: Git, file: Path) -> Mapping[str, str]:
    """The variable that makes git read `file` last, in this repo and no other."""
    common = re.sub(r"[][*?\\]", r"\\\g<0>", str(git.common))

    def quoted(text: str) -> str:
        return "'" + text.replace("'", "'\\''") + "'"

    entries = (
        f"{quoted(f'includeIf.gitdir:{where}.path')}={quoted(str(file))}" for where in (common, f"{common}/worktrees/*")
    )
    return {"GIT_CONFIG_PARAMETERS": " ".join([git.env.get("GIT_CONFIG_PARAMETERS", ""), *entries]).strip()}


def notice(git: Git, name: str, before: tuple[str, ...], after: tuple[str, ...], copy: Path) -> Notice:
    scope, _, key = name.partition(" ")
    verb = "changed" if before and after else "removed" if before else "added"
    ending = "while agents ran. If that was you, run `paneward reload`. If not, undo it with this command"
    if scope == "hook":
        hook = git.common / "hooks" / key
        undo = ["cp", "-P", str(copy / key), str(hook)] if before else ["rm", str(hook)]
        return Notice(f"git's {key} hook was {verb} {ending}", shlex.join(undo))
    config = ["git", "config", f"--{scope}"]
    if _SECRET.search(" ".join([key, *before, *after])) or len(before) > 1:
        return Notice(f"git's {re.sub('//[^/]*@', '//', key)} was {verb} {ending}", shlex.join([*config, "--edit"]))
    undo = (
        [*config, *(["--replace-all"] if len(after) > 1 else []), key, *before]
        if before
        else [*config, "--unset-all", key]
    )
    what = f'set to "{one_line(after[-1], 80)}"' if after else verb
    return Notice(redact(f"git's {key} was {what} {ending}"), shlex.join(undo))
