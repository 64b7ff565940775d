"""Finding the first failure in a test runner's output. It is only shown to people and agents, and decides nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from paneward.core.model.text import one_line, tail

_HEADING = re.compile(
    r"\s*(?:=+ (?:FAILURES|ERRORS) =+$|(?:FAIL|ERROR): \w+ \("  # pytest, unittest
    r"|--- FAIL|test .* \.\.\. FAILED$"  # Go, cargo
    r"|not ok\b(?!.*# TODO)|\d+ failing$|● (?!Console)|[✖\u00d7] )"  # TAP, mocha, jest, node and vitest
)
_GO_MESSAGE = re.compile(r"\s*\S+\.go:\d+(?::\d+)?: ")
_VALUE = re.compile(r"(?i)\s*(?:expected|actual|received|left|right):\s")
_REASON = re.compile(
    rf"{_GO_MESSAGE.pattern}|\s*(?:E +\S|→ |panic: |error(?:\[\w+\])?: |[\w.]*(?:Error|Exception)(?: \[\w+\])?: )"
)
_LIKELY_REASON = re.compile(r"(?i)\b(?:assert\w*|expected|want|panic\w*|\w*error)\b\S* .*\w")
_LIKELY_HEADING = re.compile(r"\bFAIL|[✕✗]")


def excerpt(output: str, most: int) -> str:
    """At most so many lines: the end, and the first failure if that is further up, as it is in TAP."""
    lines = _lines(output)
    heading = _first_heading(lines)
    if heading is None or len(lines) - heading <= most:
        return "\n".join(lines[-most:])
    start = next(_reasons(lines, heading), heading) - most // 2
    failure = lines[heading:] if start <= heading + 2 else [lines[heading], "…", *lines[start:]]
    end = most // 4
    return "\n".join(failure if len(failure) <= most else [*failure[: most - end - 1], "…", *failure[-end:]])


def gist(output: str) -> str:
    """What failed, in one line."""
    lines = _lines(output)
    heading = _first_heading(lines)
    reason = next(_reasons(lines, heading or 0), None)
    if reason is None:
        said = lines[heading] if heading is not None else _guess(lines)
    elif _VALUE.match(lines[reason]):
        values = ", ".join([line.strip() for line in lines[reason : reason + 4] if _VALUE.match(line)][:2])
        said = values if heading is None else f"{lines[heading]}: {values}"
    else:
        said = " ".join([lines[reason], *_rest_of(lines[reason], lines[reason + 1 : reason + 4])])
    return one_line(said, 240)


def _lines(output: str) -> list[str]:
    """Those that hold anything. TAP puts a value on the line after its key; here it stands beside it."""
    return re.sub(r": \|-\n +", ": ", tail(output, len(output))).splitlines()


def _first_heading(lines: Sequence[str]) -> int | None:
    at = next((at for at, line in enumerate(lines) if _HEADING.match(line)), None)
    # `go test -v` prints a test's messages, indented, before its result.
    while at and lines[at - 1].startswith(" ") and _GO_MESSAGE.match(lines[at - 1]):
        at -= 1
    return at


def _reasons(lines: Sequence[str], start: int) -> Iterator[int]:
    return (at for at in range(start, len(lines)) if _REASON.match(lines[at]) or _VALUE.match(lines[at]))


def _rest_of(message: str, below: Sequence[str]) -> Sequence[str]:
    """The lines in which a message goes on: those indented under it, or else the one after its colon."""
    indented = list(takewhile(lambda line: _indent(line) > _indent(message) and not _is_aside(line), below))
    return below[:1] if message.endswith(":") and not indented else indented


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_aside(line: str) -> bool:
    """A test that passed, which can have "error" in its name, or a traceback's frame or the source that it quotes."""
    return bool(re.match(r"\s*(?:[✓✔√#>]|(?:ok|at|File|assert) |self\.)", line))


def _guess(lines: Sequence[str]) -> str:
    """For a runner whose format is not known."""
    own = [line for line in lines if not _is_aside(line)]
    likely = (line for pattern in (_LIKELY_REASON, _LIKELY_HEADING) for line in own if pattern.search(line))
    return next(likely, lines[-1] if lines else "")
