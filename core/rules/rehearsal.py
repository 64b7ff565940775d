"""What the outcome of each step of `doctor`'s rehearsal means, and which files are the source."""

import re
from collections.abc import Iterable, Sequence

from paneward.core.model.durations import counted, in_short
from paneward.core.model.finding import Finding, Level
from paneward.core.model.memory import size_in_words
from paneward.core.model.outcomes import Ran
from paneward.core.model.text import one_line, plain, tail
from paneward.core.rules.examining.file_kinds import is_test

_NOT_FOUND = re.compile(r"^\S*sh: (?:(?:line )?\d+: )?(\S+): (?:(?:command )?not found|No such file.*)$", re.MULTILINE)
_LAUNCHER_FOUND_NOTHING = re.compile(
    r"^make.*(?:Error 127|No rule to make target \S+\.  Stop\.|No targets specified.*)$"
    r"|^\S*python[\d.]*: (?:No module named|can't open file)|^error: (?:Failed to spawn|no such command)"
    r"|^npm \S+ Missing script|^Command not found: ",
    re.MULTILINE,
)
_CODE = re.compile(
    r"\.(?:py|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kt|scala|clj[cs]?|swift|mm?|[ch](?:pp|xx)?|cc|[cf]s"
    r"|exs?|erl|hs|ml|lua|p[lm]|[rR]|jl|dart|zig|nim|sol|tf)$"
)
_TOOLING = re.compile(
    r"(?:^|/)(?:\.|(?:conftest|setup|noxfile|manage|runtests)\.py$|build\.(?:rs|zig)$|mix\.exs$"
    r"|(?:GNUm|[Mm])akefile$|[Jj]ustfile$)|\.conf(?:ig)?\.\w+$|\.(?:toml|json|ya?ml|ini|cfg|lock|mk)$"
)


def source_files(names: Iterable[str], commands: Sequence[str]) -> list[str]:
    """The files to empty. Tests and what starts them stay, or a check would fail, or pass, for that reason alone."""
    scripts = {word.removeprefix("./") for command in commands for word in re.split(r"""[\s;&|()'"]+""", command)}
    others = [name for name in names if name and not (name in scripts or is_test(name) or _TOOLING.search(name))]
    return [name for name in others if _CODE.search(name)] or others


def is_not_found(ran: Ran) -> bool:
    """Whether the command, or what it is there to start, does not exist."""
    output = plain(ran.output)
    if any(name in ran.command.split() for name in _NOT_FOUND.findall(output)):  # A pipe or `|| true` hides the status.
        return True
    return ran.status in (126, 127) or bool(ran.failure and _LAUNCHER_FOUND_NOTHING.search(output[-2000:]))


def of_worktree(base: str, remark: str, seconds: float) -> Finding:
    if remark:
        return Finding("worktree", Level.WARNING, f"{remark}; make it, or take it out of copy")
    return Finding("worktree", Level.OK, f"made from {base} in {_time(seconds)}")


def of_disk(size: int, free: int, parallel: int) -> Finding:
    text = f"a worktree takes {size_in_words(size)}, and {size_in_words(free)} is free"
    if free >= size * (parallel + 1):
        return Finding("disk", Level.OK, text)
    return Finding("disk", Level.WARNING, f"{text}, so fewer than {parallel} agents can work; free some room")


def of_teardown(ran: Ran, seconds: float) -> Finding:
    if ran.failure:
        return Finding("teardown", Level.WARNING, f"`{ran.command}` {ran.failure}: {one_line(tail(ran.output, 3))}")
    return Finding("teardown", Level.OK, f"`{ran.command}` passed in {_time(seconds)}")


def of_setup(ran: Ran, seconds: float) -> Finding:
    if ran.failure or is_not_found(ran):
        text = f"`{ran.command}` {ran.failure or 'has a part that was not found'}{_said(ran)}"
        return Finding("setup", Level.PROBLEM, f"{text}; fix hooks.setup, which every task needs")
    return Finding("setup", Level.OK, f"`{ran.command}` ran in {_time(seconds)}")


def of_check(ran: Ran, seconds: float, base: str, *, in_worktrees: bool) -> Finding:
    """With `worktrees = false`, the real checks have the checkout's ignored files, which the rehearsal lacks."""
    if is_not_found(ran):
        text = f"`{ran.command}` cannot be run{_said(ran)}; correct verify.commands, or install it in hooks.setup"
        may_be_there = not in_worktrees and any("/" in name for name in _NOT_FOUND.findall(ran.output) or "/")
        return Finding("checks", Level.WARNING if may_be_there else Level.PROBLEM, text)
    if ran.failure:
        text = f"on a fresh worktree of {base}, `{ran.command}` {ran.failure} ({_time(seconds)}){_said(ran)}"
        return Finding("checks", Level.WARNING, f"{text}; fix {base}, or supply what it lacks by copy and hooks.setup")
    return Finding("checks", Level.OK, f"`{ran.command}` passed in {_time(seconds)}")


def of_commit(refusal: str, is_a_hook: bool, seconds: float) -> Finding:
    if not refusal:
        return Finding("commit", Level.OK, f"made in {_time(seconds)}")
    if not is_a_hook:
        return Finding("commit", Level.PROBLEM, f"git cannot commit: {refusal}; make that work with no prompt")
    if "not found" in refusal:
        return Finding("commit", Level.PROBLEM, f"a git hook cannot be run: {refusal}; install it in hooks.setup")
    text = f"a git hook refused a trial commit: {refusal}; see that an agent can satisfy it"
    return Finding("commit", Level.WARNING, text)


def of_emptied(ran: Ran, seconds: float, emptied: int) -> Finding:
    files = f"{counted(emptied, 'source file')} emptied ({_time(seconds)})"
    if ran.failure:
        return Finding("can fail", Level.OK, f"`{ran.command}` fails with {files}")
    advice = "unless it is a linter, see that it tests the files in its working folder, and keeps its exit status"
    return Finding("can fail", Level.WARNING, f"`{ran.command}` still passes with {files}; {advice}")


def _said(ran: Ran) -> str:
    return f": {said}" if (said := one_line(tail(ran.output, 2), 240)) else ""


def _time(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 60 else in_short(seconds)
