"""Making outside text safe to show and to store."""

import re
from collections.abc import Iterable, Sequence

_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
# Controls, the marks that reverse text, and the surrogates that undecodable file names become.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TOKEN = re.compile(r"\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})")
_URL_LOGIN = re.compile(r"(?<=://)[^/\s:@]+:[^/\s@]+(?=@)")
_secrets: set[str] = set()


def plain(text: str) -> str:
    """Without escape sequences and control characters. Newlines and tabs stay."""
    return _CONTROL.sub("", _SEQUENCE.sub("", text))


def one_line(text: str, width: int = 300) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def first_few(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def joined(parts: Iterable[object], between: str = "; ") -> str:
    """Those of the parts that are texts and not empty, so that one can be written as `condition and "text"`."""
    return between.join(part for part in parts if part and isinstance(part, str))


def tail(text: str, lines: int) -> str:
    """The last lines that hold anything."""
    return "\n".join([line.rstrip()[:500] for line in plain(text).splitlines() if line.strip()][-lines:])


def keep_secret(secret: str) -> None:
    """Have `redact` hide this from now on."""
    if len(secret) >= 8:  # Hiding a shorter one would mangle ordinary words.
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in tuple(_secrets):
        text = text.replace(secret, "***")
    if "gh" in text or "github_pat_" in text:
        text = _TOKEN.sub("***", text)
    return _URL_LOGIN.sub("***", text) if "://" in text else text
