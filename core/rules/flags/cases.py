"""The tests in one file, each with what it asserts and what switches it off."""

import re
from collections.abc import Iterator

from paneward.core.model.record import Record
from paneward.core.rules.flags.languages import PYTHON, SHELL, Language, language_of, lexer, pattern
from paneward.core.rules.flags.outline import Statement, outline

_ASSERTION = (
    r"(?i:(?<![a-z])(?:assert|expect|refute|verify|should|must|wont))|XCT(?:Assert|Fail|Unwrap)|\b(?:REQUIRE|CHECK)"
    r"|\b(?:raises|warns|fail|check\w*|panic!|throw|raise|unwrap)\b|[#.]require\b|\brequire\.[A-Z]|\w\(t[,)]"
    r"|\bt\.(?!Skip|Log|Parallel|Helper|skip|log|todo|pass)\w+\("
)
_SHELL_ASSERTION = (
    r"(?:^|[{;]\s*|^(?:el)?if )(?:! )?(?:\[\[? |test |grep |diff |cmp |assert|refute|expect|check\w* )"
    r"|\|\s*(?:grep -\w*q|diff|cmp)|(?:\|\||&&)[\s{]*(?:exit [1-9]|fail|die|return [1-9]|echo .*exit [1-9])"
)
_CANNOT_FAIL = (
    r"(?i)^(?:\w+\.|\$this->)?(?:xct)?(?:assert|expect|require|check)[\w.!]*[ (]*(?:t, )?(?:true|1)"
    r"(?: ?(?:==|,) ?(?:true|1))?"
    r"(?:\)\.to\w+\((?:true|1)?)?\)?(?:, \"_*\"\)?)?$|^assert\b.*\bor true\b|^assert true or\b"
    r"|(?:\|\||;)\s*(?:true|:|exit 0)\s*(?:$|[;}])|\|\|\s*echo (?!.*(?:exit|return) [1-9])"
)
_NOTHING = r'(?:pass|\.\.\.|end|true|:|nil|Ok\(\(\)\)|done\(\)|r?"_*"|return\b\s*\w*)?$'
_LEAVES = (
    r"(?:if\s*\(?\s*(?:[tT]rue|1)\s*\)?:?\s*)?(?:return(?: (?:None|nil|null|true|0|Ok\(\(\)\)|done\(\)))?|next"
    r"|(?:sys\.|os\._|os\.|process\.)?(?:[eE]xit|quit)(?: 0|\(0?\))?|raise SystemExit(?:\(0?\))?)(?: if true)?$"
)
_ALWAYS = r"if\s*\(?\s*(?:[tT]rue|1)\s*\)?:?$"
_NEVER = r"(?:if|while)\s*\(?\s*(?:[fF]alse|0)\b"
_SET_UP = r"(?i)\b(?:set_?up\w*|before(?:each|all)?|TestMain|autouse)\b"
_DEFINITION = r"\b(?:def|func|function|fn|fun|void)\s+(\w+)|^(?:const|let|var) (\w+) = .*=>|^(\w+)\s*\(\)\s*\{"
_GROUP = r"\b(?:class|describe|context|suite|mod|module|namespace)\b"
_TOKEN = r"\w+|[^\w\s'\"`,;]"


class TestCase(Record, frozen=True):
    path: str
    name: str
    """Empty for one assertion of a plain script."""
    body: tuple[str, ...]
    """The tokens of each statement that runs, joined by spaces."""
    assertions: int
    off: tuple[str, ...]


class Suite(Record, frozen=True):
    cases: tuple[TestCase, ...] = ()
    focused: int = 0


def is_shell_assertion(line: str) -> bool:
    return bool(pattern(_SHELL_ASSERTION).search(line)) and not pattern(_CANNOT_FAIL).search(line)


def suite_in(path: str, source: str) -> Suite:
    """The declared tests of a file or, if it is a plain script, its assertions."""
    language = language_of(path)
    if language is None or not source:
        return Suite()
    root = outline(source, lexer(language), language.nesting)
    reader = _TestFinder(path, language, root)
    off = [" ".join(mark.split()) for mark in pattern(language.off_file).findall(source)]
    if not pattern(language.collected).search(path):
        off.append("file name")
    cases = list(reader.declared(root, tuple(off)))
    if not cases and _is_script(path, language):
        cases = list(reader.loose(root, ()))
    return Suite(tuple(cases), sum(bool(pattern(language.focus).search(each.code)) for each in root.walk()))


def _is_script(path: str, language: Language) -> bool:
    """Whether the file is itself named as a test, unlike the support code that lies in a test folder."""
    return language is SHELL or bool(
        re.search(r"(?:^|[/_.-])tests?(?:[_.-][^/]*)?\.(?:py|[cm]?[jt]s|rb|c|cc|cpp)$", path)
    )


class _TestFinder:
    def __init__(self, path: str, language: Language, root: Statement) -> None:
        self.path, self.language = path, language
        self.helpers: set[str] = set()
        """Functions that assert, so that a call of one is an assertion too."""
        self._find_helpers(root)

    def _find_helpers(self, group: Statement) -> None:
        for each in group.children:
            if not each.children or self._declaration(each):
                continue
            found = pattern(_DEFINITION).search(each.code)
            if not found:
                self._find_helpers(each)
            elif any(self._asserts(inner.code) for child in each.children for inner in child.walk()):
                self.helpers.add(found[found.lastindex or 0])

    def declared(self, group: Statement, off: tuple[str, ...]) -> Iterator[TestCase]:
        off += self._around(group)
        cases: dict[object, list[TestCase]] = {}
        for each, dead in _with_dead_marks(group):
            key: object = id(each)
            if self.language is PYTHON and (named := re.search(r"\b(?:def|class) (\w+)", each.code)):
                key = named[1]  # A later definition replaces an earlier one.
            if found := self._declaration(each):
                cases[key] = [self._case(each, found, off + dead)]
            elif each.children:
                cases[key] = list(self.declared(each, off + dead + self._marks(each)))
        return (case for some in cases.values() for case in some)

    def loose(self, group: Statement, off: tuple[str, ...]) -> Iterator[TestCase]:
        off += self._around(group)
        for each, dead in _with_dead_marks(group):
            if self._asserts(each.code) and not pattern(_DEFINITION).search(each.code):
                yield TestCase(self.path, "", (_tokens(each.text),), 1, off + dead)
            yield from self.loose(each, off + dead)

    def _declaration(self, statement: Statement) -> re.Match[str] | None:
        """Match a test's declaration in the text, where titles can be read. One inside a string does not count."""
        found = pattern(self.language.test).search(statement.text)
        return found if found and statement.code[found.start()] == statement.text[found.start()] else None

    def _case(self, test: Statement, found: re.Match[str], off: tuple[str, ...]) -> TestCase:
        groups = found.groupdict()
        rest = slice(found.end(), None)
        inline = Statement(test.code[rest], test.text[rest])
        live = list(_live(test))
        if not test.children and self._asserts(inline.code):
            live = [inline]
        off += tuple(mark for each in test.walk() for mark in self._marks(each))
        off += tuple(pattern(self.language.off_title).findall(test.text))
        off += tuple({mark for _, dead in _with_dead_marks(test) for mark in dead})
        body = tuple(_tokens(each.text) for each in live if not pattern(_NOTHING).match(each.code))
        name = groups.get("name") or groups.get("other") or "a test with no name"
        return TestCase(self.path, name, body, sum(self._asserts(each.code) for each in live), off)

    def _marks(self, statement: Statement) -> tuple[str, ...]:
        marks = pattern(self.language.off).findall(statement.code)
        return tuple(re.sub(r'\s|"_*"', "", mark) for mark in marks)

    def _around(self, group: Statement) -> tuple[str, ...]:
        """What switches off a whole group from inside it."""
        marks: list[str] = []
        for each in group.children:
            marks += pattern(self.language.off_around).findall(each.code)
            is_set_up = pattern(_SET_UP).search(each.code) and not pattern(_GROUP).search(each.code)
            if is_set_up and not self._declaration(each):
                inside = [mark for inner in each.walk() for mark in self._marks(inner)]
                marks += [mark for mark in inside if re.search("(?i)skip|exit|assume|ignore|pending", mark)]
        return tuple(marks)

    def _asserts(self, code: str) -> bool:
        if pattern(_CANNOT_FAIL).search(code) or re.match(r"(?:import|from|use|#include)\b|.*\brequire\(\"", code):
            return False
        if pattern(_SHELL_ASSERTION if self.language is SHELL else _ASSERTION).search(code):
            return True
        return not self.helpers.isdisjoint(re.findall(r"^\w+|\b\w+(?=\()", code))


def _with_dead_marks(block: Statement) -> Iterator[tuple[Statement, tuple[str, ...]]]:
    """Each statement of a block, with a mark if it can never run."""
    has_left = False
    for each in block.children:
        is_dead = has_left or pattern(_NEVER).match(each.code)
        yield each, ("never reached",) if is_dead else ()
        last = each.children[-1] if each.children and pattern(_ALWAYS).match(each.code) else each
        has_left = has_left or bool(pattern(_LEAVES).match(last.code))


def _live(block: Statement) -> Iterator[Statement]:
    for each, dead in _with_dead_marks(block):
        if not dead:
            yield each
            yield from _live(each)


def _tokens(text: str) -> str:
    """The statement without what a formatter changes: spaces, quotes and commas."""
    return " ".join(pattern(_TOKEN).findall(text))
