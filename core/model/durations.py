"""Durations, as people write and read them."""

import math
import re
from datetime import UTC, datetime, timedelta

_UNITS = {
    unit: seconds
    for seconds, units in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        604800: "w week weeks",
    }.items()
    for unit in units.split()
}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)\s*([a-z]+)\s*")


def parse_duration(text: str) -> float | None:
    """Seconds in "90s", "1h 30m" or "never" (infinity); None if it is no duration."""
    text = text.strip().lower()
    if text == "never":
        return math.inf
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in parts)


def parse_deadline(text: str, now: datetime) -> float | None:
    """The next "07:00" or "7am", or the end of a duration such as "8h"; None if it is neither."""
    clock = re.fullmatch(r"(\d{1,2})(?:[:.]([0-5]\d))?\s*([ap]m)?", text.strip().lower())
    if clock is None:
        seconds = parse_duration(text)
        return None if seconds is None else now.timestamp() + min(seconds, 1e9)
    if not (clock[2] or clock[3]) or int(clock[1]) > (12 if clock[3] else 23):
        return None
    hour = int(clock[1]) % 12 + (12 if clock[3] == "pm" else 0) if clock[3] else int(clock[1])
    moment = now.replace(hour=hour, minute=int(clock[2] or 0), second=0, microsecond=0)
    return (moment if moment > now else moment + timedelta(days=1)).timestamp()


def in_words(seconds: float) -> str:
    """Such as "10 minutes"."""
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size or seconds == size:
            return counted(int(seconds // size), unit)
    return counted(max(round(seconds), 0), "second")


def in_short(seconds: float) -> str:
    """Such as "45s", "12m", "3h05m" or "2d4h"."""
    minutes, rest = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours}h"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m" if minutes else f"{rest}s"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.005 or not amount else "<$0.01"


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
