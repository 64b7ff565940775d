"""How each language names its test files, declares a test and switches one off."""

import re
from functools import cache

from paneward.core.model.record import Record
from paneward.core.rules.flags.outline import Nesting

_DOUBLE = r'"(?:\\.|[^"\\\n])*+"'
_SINGLE = r"'(?:\\.|[^'\\\n])*+'"
_CHAR = r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"
_TRIPLE = r'"""(?s:.*?)"""'
_SLASHES = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_IF_ZERO = r"(?m:^[ \t]*#\s*if\s+(?:0|false)\b(?s:.*?)(?:^[ \t]*#\s*(?:endif|else)|\Z))"
_REGEX = r"(?:(?<=[(,=:])|(?<=[(,=:~] ))/(?:\\.|\[[^]\n]{0,200}+\]|[^/\\\n]){1,400}+/"
_TITLE = r"""(?P<quote>["'`])(?P<name>(?:\\.|(?!(?P=quote)).)*+)"""
_IN_TESTS = r"(?i:test|spec).*"


class Language(Record, frozen=True):
    """How to read one language's tests. Each string is a regular expression."""

    files: str
    """Paths that may hold tests."""
    comment: str
    string: str
    test: str
    """A statement that declares a test. The group `name`, or else `other`, is its name."""
    off: str
    """Switches off the test or group in whose declaration, body or set-up it stands."""
    nesting: Nesting = Nesting.BRACES
    collected: str = ""
    """Paths that every usual runner collects, if those are fewer than `files`."""
    off_around: str = "(?!)"
    """A statement that switches off its neighbours."""
    off_title: str = "(?!)"
    """Switches off a test from a string in its declaration."""
    off_file: str = "(?!)"
    """Switches off the file, even from a comment."""
    focus: str = "(?!)"
    """Switches off all other tests."""


PYTHON = Language(
    files=r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$",
    collected=r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$",
    comment=r"#.*",
    string=rf"{_TRIPLE}|'''(?s:.*?)'''|{_DOUBLE}|{_SINGLE}",
    nesting=Nesting.INDENT,
    test=r"\bdef (?P<name>test\w*)",
    off=r"\b(?:skip[iI]f|skipUnless)\(\s*[^,)]*|(?:\b(?:mark|pytest|unittest)\.|@|^)(?:skip|xfail)\w*|\bimportorskip"
    r"|\b[sS]kipTest\b|\bexpectedFailure|@(?:[\w.]+\.)?fixture|@(?:requires|needs)_\w+"
    r"|^class (?!Test)\w+(?=(?:\((?:object)?\))?:)"
    r"|^except(?: \(?(?:AssertionError|BaseException|Exception)\b[^:]*)?:|\bsuppress\((?:AssertionError|Exception)",
    off_around=r"^pytestmark\b(?s:.*)(?:skip|xfail)|^[\w.]*__test__\s*=\s*False|^pytest\.skip\(|^raise [\w.]*SkipTest"
    r"|^pytest\.importorskip\(.*",
)
SHELL = Language(
    files=r"\.bats$|(?:^|/)(?:[^/]*[-_.])?tests?(?:[-_.][^/]*)?\.(?:ba)?sh$|(?:^|/)tests?/[^/]*\.(?:ba)?sh$",
    comment=r"(?<!\S)#.*",
    string="(?!)",
    nesting=Nesting.LINES,
    test=rf"^@test\s+{_TITLE}|^(?:function\s+)?(?P<other>test\w+)\s*(?:\(\)|\{{)",
    off=r"(?:^|[{;&|]\s*)(?:skip|startSkipping)\b",
    off_around=r"^set \+e\b",
)
LANGUAGES = (
    PYTHON,
    SHELL,
    Language(
        files=r"(?:[._-](?:test|spec|cy)|(?:^|/)(?:tests?|specs?|__tests__)/.*|(?:^|/)test[^/]*)\.[cm]?[jt]sx?$",
        collected=r"[._-](?:test|spec|cy)\.\w+$|(?:^|/)__tests__/",
        comment=_SLASHES,
        string=rf"{_DOUBLE}|{_SINGLE}|`(?:\\.|[^`\\])*+`|{_REGEX}",
        test=rf"^(?:await |Deno\.|t\.)?[xf]?(?:it|test|specify)(?!\.(?:describe|step|use|before|after))"
        rf"(?:\.\w+(?:\((?s:.*?)\)|`[^`]*`)??){{0,3}}\(\s*(?:{_TITLE}|(?P<other>[\w.]+)\s*[,+])",
        off=r"\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)*?\.(?:skip\w*|todo|fixme|fail(?:s|ing)|runIf)\b"
        r"|^x(?:it|test|describe|context|specify)\b|^pending\(|^(?:it|test|describe)\(.*\b(?:skip|todo): *(?!false)\S",
        focus=r"^(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b|^f(?:it|describe)\(\s*\"",
    ),
    Language(
        files=r"_test\.go$",
        collected=r"^(?!(?:.*/)?(?:[_.]|testdata/))(?!.*_(?:windows|plan9|js|wasm|android|ios)_test\.go$)",
        comment=_SLASHES,
        string=rf"{_DOUBLE}|{_CHAR}|`[^`]*`",
        test=rf"^func (?:\([^)]*\) )?(?P<other>(?:Test(?!Main\b)|Fuzz|Example)(?![a-z])\w*)\(|^[XPF]?It\({_TITLE}",
        off=r"\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(|^[XP](?:It|Describe|Context)\(|\bos\.Exit\(0\)",
        off_file=r"(?m)^//(?:go:build| \+build) .*",
        focus=r"^F(?:It|Describe|Context)\(",
    ),
    Language(
        files=r"\.rs$",
        comment=_SLASHES,
        string=rf'\bb?r(?P<hashes>#*)"(?s:.*?)"(?P=hashes)|"(?:\\(?s:.)|[^"\\])*+"|{_CHAR}',
        test=r"#\[(?:\w+::)*(?:rs)?test(?:_case)?\b(?s:.*?)\bfn (?P<name>\w+)",
        off=r"#\[(?:ignore|should_panic)\b|#\[cfg_attr\([^]]*\bignore\b|#\[cfg\((?!test\))[^]]*",
        off_around=r"^#!\[cfg\((?!test\))[^]]*",
    ),
    Language(
        files=rf"{_IN_TESTS}\.(?:java|kt|groovy|scala)$",
        collected=r"(?:^|/)Test[^/]*$|(?:Tests?|TestCase|IT|Spec|Suite)\.\w+$",
        comment=_SLASHES,
        string=rf"{_TRIPLE}|{_DOUBLE}|{_CHAR}|`[^`\n]*`",
        test=r"@(?:[\w.]+\.)?(?:Parameterized|Repeated)?Test(?:Factory)?\b(?s:.*?)\b(?:void|fun|def|\w+<.*>)\s+"
        r"(?P<name>\w+|`[^`]*`)\s*\(|^public void (?P<other>test\w*)\(",
        off=r"@(?:[\w.]+\.)?(?:Disabled|Ignore|Enabled(?=If|On|For))\w*|\benabled\s*=\s*false"
        r"|\bassume(?:True|False|That)\(|\bprivate\s+(?:void|fun)\b",
    ),
    Language(
        files=r"(?:_(?:spec|test)|(?:^|/)(?:test|spec)_[^/]*)\.rb$",
        comment=r"#(?!\{).*|(?m:^=begin(?s:.*?)^=end)",
        string=rf"{_DOUBLE}|{_SINGLE}|{_REGEX}",
        nesting=Nesting.LINES,
        test=rf"^def (?P<other>test_\w+)|^[xf]?(?:it|specify|test|scenario|example)(?:[ (]+{_TITLE}|\s*(?:\{{|do\b))",
        off=r"(?:^|[{;]\s*)(?:skip|pending|omit)\b(?!\s*=)|^x(?:it|specify|scenario|example|describe|context)\b"
        r"|\",\s*(?::skip|:pending|skip:|pending:)",
        focus=r"^f(?:it|describe|context)[ (]+\"|\",\s*(?::focus|focus: true)",
    ),
    Language(
        files=rf"{_IN_TESTS}\.cs$",
        comment=rf"{_SLASHES}|{_IF_ZERO}",
        string=rf'{_TRIPLE}|@"(?:""|[^"])*+"|{_DOUBLE}|{_CHAR}',
        test=r"\[(?:Fact|Theory|Test|TestCase|(?:Data)?TestMethod)\b(?s:.*?)\b(?:void|Task)\s+(?P<name>\w+)",
        off=r"[\[,]\s*(?:Ignore|Explicit)\b|\bSkip\s*=|\bAssert\.(?:Ignore|Inconclusive|Pass|Skip)|\bSkip\.If",
    ),
    Language(
        files=r"Test\.php$",
        comment=r"//.*|#(?!\[).*|/\*(?!(?:(?!\*/)(?s:.))*@test\b)(?s:.*?)(?:\*/|\Z)",
        string=rf"{_DOUBLE}|{_SINGLE}",
        test=rf"(?:\bfunction\s+(?=test)|(?:#\[Test\]|@test\b)(?s:.*?)\bfunction\s+)(?P<other>\w+)"
        rf"|^(?:it|test)\({_TITLE}",
        off=r"\bmarkTest(?:Skipped|Incomplete)\b|->(?:skip|todo)\(|#\[Requires\w+"
        r"|\b(?:private|protected) function test",
        focus=r"\)->only\(\)",
    ),
    Language(
        files=rf"{_IN_TESTS}\.swift$",
        comment=rf"{_SLASHES}|{_IF_ZERO}",
        string=rf"{_TRIPLE}|{_DOUBLE}",
        test=r"(?:\bfunc (?=test)|@Test\b(?s:.*?)\bfunc )(?P<name>\w+)",
        off=r"\bXCT(?:Skip\w*|ExpectFailure)|\.disabled\(|\.enabled\(if|\bwithKnownIssue|\bprivate func test",
    ),
    Language(
        files=rf"{_IN_TESTS}\.(?:c|cc|cpp|cxx|mm?)$",
        comment=rf"{_SLASHES}|{_IF_ZERO}",
        string=rf'R"\((?s:.*?)\)"|{_DOUBLE}|{_CHAR}',
        test=rf"^(?:TEST_CASE\w*|SCENARIO)\((?:\w+,\s*)?{_TITLE}"
        r"|^(?:(?:TYPED_)?TEST(?:_[FP])?|BOOST_\w+_TEST_CASE)\s*\((?P<other>[^)]*)",
        off=r"\bDISABLED_|\b(?:GTEST_)?SKIP\(|\bdoctest::skip",
        off_title=r"\[(?:\.\w*|!hide|!mayfail|!shouldfail)\]",
    ),
)


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern on its first use, so that start-up pays for no language."""
    return re.compile(source)


def lexer(language: Language) -> re.Pattern[str]:
    return pattern(f"(?P<comment>{language.comment})|{language.string}")


def language_of(path: str) -> Language | None:
    """The language in which this path may hold tests."""
    return next((language for language in LANGUAGES if pattern(language.files).search(path)), None)
