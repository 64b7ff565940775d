"""Changing one value of a JSON file, and no other byte."""

import json
import re

JsonPath = tuple[str | int, ...]
_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_decode = json.JSONDecoder(parse_int=str).raw_decode


def set_member(data: bytes, path: JsonPath, key: str, value: object) -> bytes:
    """Set a member of the object at `path`, which has others. The data must be valid JSON."""
    text = data.decode()
    start = _skip(text, 0)
    for step in path:
        start = _spans(text, start)[step][0]
    if span := _spans(text, start).get(key):
        return f"{text[: span[0]]}{json.dumps(value)}{text[span[1] :]}".encode()
    indent = text[start + 1 : _skip(text, start + 1)]
    return f"{text[: start + 1]}{indent}{json.dumps(key)}: {json.dumps(value)},{text[start + 1 :]}".encode()


def _skip(text: str, position: int) -> int:
    return found.end() if (found := _BETWEEN.match(text, position)) else position


def _spans(text: str, start: int) -> dict[str | int, tuple[int, int]]:
    """Where each value of the object or the list at `start` stands, by its key or its index."""
    spans: dict[str | int, tuple[int, int]] = {}
    position = _skip(text, start + 1)
    while text[position] not in "}]":
        key: str | int = len(spans)
        if text[start] == "{":
            key, end = _decode(text, position)
            position = _skip(text, end)
        spans[key] = (position, end := _decode(text, position)[1])
        position = _skip(text, end)
    return spans
