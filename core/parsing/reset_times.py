"""When a usage limit ends, from the agent's own words."""

import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from paneward.core.model.durations import parse_duration

_WHEN = re.compile(
    r"\b(?:resets?|try again|retry(?= in | after ))\s+(?:(?P<within>in|after)\s+|(?:at|on)\s+)?"
    r"(?P<when>[^()·\"]+)(?:\((?P<zone>[\w/+-]+)\))?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(?P<hour>\d{1,2})(?::(?P<minute>[0-5]\d))?\s*(?P<half>[ap]m)?", re.IGNORECASE)
_ZONED_CLOCK = re.compile(r"\d{1,2}(?::\d\d)?\s*(?:[AaPp][Mm])? [A-Z]{3,4}(?:[+-][\d:]+)?")
JUST_PASSED = timedelta(minutes=30)
"""A time of day this recent is today's, and the limit is slow to lift. It is not tomorrow's."""
FURTHEST = timedelta(days=35)


def reset_time(message: str, now: float, local_zone: tzinfo) -> float | None:
    found = _WHEN.search(" ".join(message.split()))
    if found is None:
        return None
    # A full stop may end the sentence, or be part of a date such as "3. Juli" or "3 juil. 2026".
    pieces = re.split(r"(?<=\.)\s", found["when"].strip())[:4]
    readings = [" ".join(pieces[:count]).rstrip(".") for count in range(len(pieces), 0, -1)]
    if found["within"]:
        seconds = parse_duration(re.sub(r",|\band\b", " ", readings[-1]))
        return now + seconds if seconds is not None and seconds < FURTHEST.total_seconds() else None
    try:
        zone = ZoneInfo(found["zone"]) if found["zone"] else local_zone
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
    here = datetime.fromtimestamp(now, zone)
    dates = (_date(text, here, languages) for languages in (["en"], None) for text in readings if _could_be_date(text))
    moment = _time_of_day(readings[-1], here) or next(filter(None, dates), None)
    return moment.timestamp() if moment and moment - here < FURTHEST else None


def _time_of_day(text: str, here: datetime) -> datetime | None:
    if _ZONED_CLOCK.fullmatch(text) and not _CLOCK.fullmatch(text):
        zoned = _date(text, here, ["en"])
        return zoned and _time_of_day(zoned.strftime("%H:%M"), here.astimezone(zoned.tzinfo))
    clock = _CLOCK.fullmatch(text)
    if clock is None or not (clock["minute"] or clock["half"]) or int(clock["hour"]) > 23:
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "pm" else 0)
    moment = here.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    return moment if moment > here - JUST_PASSED else moment + timedelta(days=1)


def _could_be_date(text: str) -> bool:
    """Whether it has a number and more. In some language or other, nearly any word or lone number is a date."""
    return bool(re.search(r"\d", text)) and len(re.findall(r"\d+|[^\W\d]+", text)) > 1


def _date(text: str, here: datetime, languages: list[str] | None) -> datetime | None:
    import dateparser  # Slow to import, and rarely needed.

    # From a day ago, or a date that has only just passed would be read as next year's.
    base = here.replace(tzinfo=None) - timedelta(days=1)
    settings = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future", "PARSERS": ["absolute-time"]}
    moment: datetime | None = dateparser.parse(text, languages=languages, settings=settings)
    return moment and moment.replace(tzinfo=moment.tzinfo or here.tzinfo)
