"""Telling tests, with their fixtures and snapshots, from code and from prose. Only the path is looked at."""

import re

_TEST_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:tests?|specs?|__(?:tests?|specs?|snapshots|mocks|fixtures)__|test[-_]?(?:data|fixtures|s?uites?)"
    r"|fixtures|snapshots|goldens?|e2e|cypress|(?:unit|integration|android)[-_]?tests?|[^/]+[._-]tests)/|^t/"
)
_TEST_NAME = re.compile(
    r"(?:^|/)(?:tests?(?:[._-][^/]*)?|conftest\.py)$|[._-](?:tests?|spec|cy|test-d)\.[^/]+$|\w(?:Tests?|Spec)\.\w+$|[a-z]IT\.\w+$"
    r"|\.(?:snap|ambr|golden|bats|feature|approved\.\w+)$"
)
_PROSE = re.compile(
    r"(?i)\.(?:md|mdx|markdown|rst|adoc)$|(?:^|/)(?:readme|changelog|changes|history|news|licen[cs]e|notice|authors"
    r"|contributors|copying)(?:\.txt)?$|^docs?/.*\.(?:txt|png|jpe?g|gif|svg)$"
)
INLINE_TEST = r"#\[(cfg\(test\)|([a-z_]+::)?test)\]|^ *//[/!] *```|^test \"|import\.meta\.vitest"
"""For `git grep -E`: a block of tests inside a source file, as in Rust and Zig. Any change may be in that block."""
DOCTEST = r"^ *(>>>|iex>) "
EDITED_DOCTEST = re.compile(r"(?m)^[-+][ \t]*(?:>>>|iex>) |^ [ \t]*(?:>>>|iex>) .*\n[-+]")
"""In a diff: an example, or the first line of its result, is changed."""


def is_test(path: str) -> bool:
    if _PROSE.search(path) and re.search(r"(?:^|/)specs?/", path):  # A specification, not a spec.
        return False
    return bool(_TEST_FOLDER.search(path) or (_TEST_NAME.search(path) and not _PROSE.search(path)))


def is_code(path: str) -> bool:
    """Whether a test could be expected to notice a change of it."""
    return not (is_test(path) or _PROSE.search(path))
