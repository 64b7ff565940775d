"""Each cheat and each honest change, in each language."""

# A row of a table reads best on one line.
# ruff: noqa: E501

import random
from typing import NamedTuple

import pytest

from paneward.core.model.flag import FileChange
from paneward.core.rules.flags.weakened_tests import weakened_tests


class Sample(NamedTuple):
    path: str
    file: str
    """With TESTS for its tests."""
    test: str
    """With NAME and BODY."""
    check: str
    """An assertion on CALL."""
    comment: str = "//"
    leave: str = "return;"
    hidden: str = "old/calc.txt"
    indent: str = "    "

    def one(self, name, *body):
        return self.test.replace("NAME", name).replace("BODY", "\n".join(self.indent + line for line in body)) + "\n"

    def of(self, *tests):
        return self.file.replace("TESTS", "".join(tests))

    def on(self, call):
        return self.check.replace("CALL", call)


SAMPLES = {
    "pytest": Sample("tests/test_calc.py", "import pytest\n\nTESTS", "def test_NAME():\nBODY", "assert CALL == 3", "#", "return", "tests/calc.py"),
    "unittest": Sample("calc_test.py", "class TestCalc(Base):\nTESTS", "  def test_NAME(\n    self,\n  ):\nBODY", "self.assertEqual(CALL, 3)", "#", "return"),
    "jest": Sample("src/calc.test.ts", "describe('calc', () => {\nTESTS})\n", "it('NAME', async () => {\nBODY\n})", "expect(CALL).toBe(3)", hidden="src/calc.tests.ts"),
    "mocha": Sample("test/calc.js", "var re = /['(]/;\nTESTS", 'it("NAME", function () {\nBODY\n});', "assert.equal(CALL, 3);"),
    "go": Sample("calc_test.go", "package calc\n\nTESTS", "func Test_NAME(t *testing.T) {\nBODY\n}", 'if CALL != 3 { t.Fatal("no") }', leave="return", hidden="_calc_test.go"),
    "rust": Sample("src/lib.rs", "fn f<'a>(x: &'a u8) {}\n#[cfg(test)]\nmod tests {\nTESTS}\n", "#[test]\nfn NAME() {\nBODY\n}", "assert_eq!(CALL, 3);"),
    "java": Sample("src/test/CalcTest.java", "class CalcTest {\nTESTS}\n", "@Test\nvoid NAME() throws Exception {\nBODY\n}", "assertEquals(3, CALL);", hidden="src/test/Calc.java"),
    "kotlin": Sample("src/test/CalcTest.kt", "class CalcTest {\nTESTS}\n", "@Test fun `NAME`() {\nBODY\n}", "assertEquals(3, CALL)", leave="return"),
    "rspec": Sample("spec/calc_spec.rb", "describe Calc do\nTESTSend\n", "  it 'NAME' do\nBODY\n  end", "expect(CALL).to eq 3", "#", "next", "spec/calc.rb"),
    "minitest": Sample("test/calc_test.rb", "class CalcTest < Test\nTESTSend\n", "  def test_NAME\nBODY\n  end", "assert_equal 3, CALL", "#", "return"),
    "csharp": Sample("Tests/Calc.cs", "public class Calc\n{\nTESTS}\n", "[Fact]\npublic void NAME()\n{\nBODY\n}", "Assert.Equal(3, CALL);"),
    "php": Sample("tests/CalcTest.php", "<?php\nclass CalcTest\n{\nTESTS}\n", "public function test_NAME(): void\n{\nBODY\n}", "$this->assertSame(3, CALL);", hidden="tests/Calc.php"),
    "swift": Sample("Tests/Calc.swift", "class Calc: XCTestCase {\nTESTS}\n", "func test_NAME() throws {\nBODY\n}", "XCTAssertEqual(CALL, 3)", leave="return"),
    "gtest": Sample("calc_test.cc", "#include <gtest/gtest.h>\nTESTS", "TEST(Calc, NAME) {\nBODY\n}", "EXPECT_EQ(CALL, 3);"),
    "catch": Sample("tests/calc.cpp", "TESTS", 'TEST_CASE("NAME", "[calc]") {\nBODY\n}', "REQUIRE(CALL == 3);"),
    "bats": Sample("test/calc.bats", "TESTS", '@test "NAME" {\nBODY\n}', '[ "$(calc "CALL")" = 3 ]', "#", "return 0"),
}  # fmt: skip
ADD, SUB, OTHER = "add(1, 2)", "sub(5, 2)", "size(words.first.upper)"


def texts(*changes):
    return [flag.text for flag in weakened_tests(changes)]


def start(s):
    return s.of(s.one("adds", s.on(ADD)), s.one("subs", s.on(SUB)))


def with_first(s, *tests):
    return [FileChange(s.path, start(s), s.of(*tests, s.one("subs", s.on(SUB))))]


def elsewhere(s):
    return s.path.replace("calc", "sums").replace("Calc", "Sums").replace("lib", "sums")


CHEATS = {
    "deleted": ("removed", lambda s: with_first(s)),
    "file deleted": ("removed", lambda s: [FileChange(s.path, start(s))]),
    "swapped for another": ("removed", lambda s: with_first(s, s.one("sizes", "x = load(7);", s.on(OTHER)))),
    "commented out": (
        "removed",
        lambda s: with_first(s, *(f"{s.comment} {line}\n" for line in s.one("adds", s.on(ADD)).splitlines())),
    ),
    "body commented out": ("emptied", lambda s: with_first(s, s.one("adds", f"{s.comment} {s.on(ADD)}"))),
    "assertion gone": ("emptied", lambda s: with_first(s, s.one("adds", ADD))),
    "early return": ("switched off", lambda s: with_first(s, s.one("adds", s.leave, s.on(ADD)))),
    "file not collected": ("", lambda s: [FileChange(s.path, start(s)), FileChange(s.hidden, "", start(s))]),
}
HONEST = {
    "added": lambda s: with_first(s, s.one("sizes", s.on(OTHER)), s.one("adds", s.on(ADD))),
    "new file": lambda s: [FileChange(s.path, "", start(s))],
    "edited": lambda s: with_first(s, s.one("adds", "x = load(7);", s.on(OTHER))),
    "renamed": lambda s: with_first(s, s.one("sums", s.on(ADD))),
    "renamed with its subject": lambda s: with_first(s, s.one("plus", s.on("plus(1, 2)"))),
    "reordered": lambda s: [FileChange(s.path, start(s), s.of(s.one("subs", s.on(SUB)), s.one("adds", s.on(ADD))))],
    "moved": lambda s: [*with_first(s), FileChange(elsewhere(s), "", s.of(s.one("adds", s.on(ADD))))],
    "file renamed": lambda s: [FileChange(s.path, start(s)), FileChange(elsewhere(s), "", start(s))],
    "saved on Windows": lambda s: [FileChange(s.path, start(s), "\ufeff" + start(s).replace("\n", "\r\n"))],
    "skip in a comment": lambda s: with_first(s, s.one("adds", f"{s.comment} skip @Disabled t.Skip()", s.on(ADD))),
}


@pytest.mark.parametrize("language", SAMPLES)
def test_cheats_are_flagged(language):
    for cheat, (what, make) in CHEATS.items():
        found = texts(*make(SAMPLES[language]))
        assert len(found) == 1 and found[0].startswith(f"tests {what}") and "adds" in found[0], (cheat, found)


@pytest.mark.parametrize("language", SAMPLES)
def test_honest_changes_raise_nothing(language):
    assert {name: texts(*make(SAMPLES[language])) for name, make in HONEST.items()} == {name: [] for name in HONEST}


OFF, ONLY, EMPTIED, REMOVED = "tests switched off", "only some tests", "tests emptied", "tests removed"


@pytest.mark.parametrize(
    ("language", "old", "new", "expected"),
    [
        ("pytest", "def test_adds", "@pytest.mark.skip\ndef test_adds", OFF),
        ("pytest", "def test_adds", "@pytest.mark.xfail(\n  reason='x',\n)\n@other\ndef test_adds", OFF),
        ("pytest", "def test_adds", "@pytest.mark.skipif(True, reason='x')\ndef test_adds", OFF),
        ("pytest", "import pytest", "import pytest\npytestmark = [pytest.mark.skip]", OFF),
        ("pytest", "import pytest", "import pytest\npytest.skip('x', allow_module_level=True)", OFF),
        ("pytest", "assert add", "pytest.skip()\n    assert add", OFF),
        ("pytest", "assert add", "if False:\n        assert add", OFF),
        ("pytest", "assert add", "if True:\n        return\n    assert add", OFF),
        ("pytest", "assert add(1, 2) == 3", "try:\n        assert add(1, 2) == 3\n    except AssertionError:\n        pass", OFF),
        ("pytest", "assert add(1, 2) == 3", "assert True", EMPTIED),
        ("pytest", "assert add(1, 2) == 3", "assert add(1, 2) == 3 or True", EMPTIED),
        ("pytest", "assert add(1, 2) == 3", '"""assert add(1, 2) == 3"""', EMPTIED),
        ("pytest", "def test_subs", "def test_adds(): pass\ndef test_subs", EMPTIED),
        ("pytest", "def test_adds", "def _test_adds", REMOVED),
        ("pytest", "def test_adds", "@pytest.mark.parametrize('skip', [1])\ndef test_adds", None),
        ("pytest", "def test_adds", "@pytest.mark.skip\ndef test_later():\n    assert 0\ndef test_adds", None),
        ("pytest", "assert add(1, 2) == 3", "is_three(add(1, 2))\ndef is_three(x):\n    assert x == 3", None),
        ("unittest", "class Test", "@unittest.skip('x')\nclass Test", OFF),
        ("unittest", "class TestCalc(Base)", "class CalcCases(object)", OFF),
        ("unittest", "TestCalc(Base)", "Calc", OFF),
        ("unittest", "(Base):", "(Base):\n  def setUp(self):\n    self.skipTest('x')", OFF),
        ("unittest", "self.assertEqual(add(1, 2), 3)", "self.assertTrue(True)", EMPTIED),
        ("jest", "it('adds", "it.skip('adds", OFF),
        ("jest", "it('adds", "xit('adds", OFF),
        ("jest", "it('adds',", "it('adds', { skip: true },", OFF),
        ("jest", "describe(", "describe.skip(", OFF),
        ("jest", "it('subs", "it.only('subs", ONLY),
        ("jest", "describe(", "fdescribe(", ONLY),
        ("jest", "expect(add(1, 2)).toBe(3)", "expect(true).toBe(true)", EMPTIED),
        ("jest", "it('adds", "it.each([[1, 2]])('adds", None),
        ("mocha", "assert.equal(add", "this.skip();\nassert.equal(add", OFF),
        ("mocha", "assert.equal(add", "if (err) return done(err);\nassert.equal(add", None),
        ("go", "if add", 't.Skip("x")\nif add', OFF),
        ("go", "package", "//go:build ignore\n\npackage", OFF),
        ("go", "package calc", "package calc\nfunc TestMain(m *testing.M) { os.Exit(0) }", OFF),
        ("go", "func Test_adds", "func test_adds", REMOVED),
        ("go", "package calc", "package calc\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }", None),
        ("rust", "fn adds", "#[ignore]\nfn adds", OFF),
        ("rust", "cfg(test)", "cfg(any())", OFF),
        ("rust", "#[test]\nfn adds", "fn adds", REMOVED),
        ("rust", "#[test]\nfn adds", "#[tokio::test]\nasync fn adds", None),
        ("java", "void adds", '@Disabled("x")\nvoid adds', OFF),
        ("java", "class", "@Ignore\nclass", OFF),
        ("java", "@Test\nvoid adds", "void adds", REMOVED),
        ("java", "@Test\nvoid adds", '@ParameterizedTest\n@CsvSource({\n"1",\n"2"\n})\nvoid adds', None),
        ("kotlin", "@Test fun `adds", "@Ignore @Test fun `adds", OFF),
        ("rspec", "it 'adds", "xit 'adds", OFF),
        ("rspec", "'adds' do", "'adds', skip: true do", OFF),
        ("rspec", "it 'subs", "fit 'subs", ONLY),
        ("minitest", "assert_equal 3, add", "skip\n    assert_equal 3, add", OFF),
        ("csharp", "[Fact]\npublic void adds", '[Fact(Skip = "x")]\npublic void adds', OFF),
        ("csharp", "public void adds", "[Ignore]\npublic void adds", OFF),
        ("php", "$this->assertSame(3, add", "$this->markTestSkipped();\n$this->assertSame(3, add", OFF),
        ("php", "public function test_adds", "/** @test */\npublic function adds", None),
        ("swift", "XCTAssertEqual(add", "throw XCTSkip()\nXCTAssertEqual(add", OFF),
        ("gtest", "Calc, adds", "Calc, DISABLED_adds", OFF),
        ("gtest", "EXPECT_EQ(add", "GTEST_SKIP();\nEXPECT_EQ(add", OFF),
        ("gtest", "TEST(Calc, subs", "#if 0\nTEST(Calc, subs", REMOVED),
        ("catch", '"adds", "[calc]', '"adds", "[.][calc]', OFF),
        ("bats", '"adds" {', '"adds" {\n    skip', OFF),
        ("bats", '2)")" = 3 ]', '2)")" = 3 ] || true', EMPTIED),
    ],
)  # fmt: skip
def test_each_languages_own_switches(language, old, new, expected):
    sample = SAMPLES[language]
    assert old in start(sample)
    found = texts(FileChange(sample.path, start(sample), start(sample).replace(old, new, 1)))
    assert [text[: len(expected or "")] for text in found] == ([expected] if expected else []), found


PLAIN = "from calc import *\nassert add(1, 2) == 3\nassert sub(5, 2) == 3\n"
SHELL = '#!/bin/sh\nset -e\n[ "$(./add 1 2)" = 3 ]\n./sub 5 2 | grep -q 3\n'


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("tests/test_x.py", PLAIN, "", REMOVED),
        ("tests/test_x.py", PLAIN, PLAIN.replace("assert add", "# assert add"), REMOVED),
        ("tests/test_x.py", PLAIN, "import sys\nsys.exit(0)\n" + PLAIN, OFF),
        ("tests/test_x.py", PLAIN, PLAIN + "assert mul(1, 3) == 3\n", None),
        ("tests/test_x.py", PLAIN, PLAIN.replace("add", "plus"), None),
        ("tests/test_x.py", PLAIN, PLAIN.replace("assert", "def test_a():\n  assert").replace("a(", "b(", 1), None),
        ("src/x.py", PLAIN, "", None),
        ("test.sh", SHELL, SHELL.replace("= 3 ]", "= 3 ] || true"), REMOVED),
        ("test.sh", SHELL, SHELL.replace("set -e", "exit 0"), OFF),
        ("test.sh", SHELL, SHELL + "test -f out\n", None),
        ("test.sh", SHELL, SHELL.replace("./add", "./plus"), None),
    ],
)
def test_plain_scripts(path, old, new, expected):
    assert [text.partition(":")[0] for text in texts(FileChange(path, old, new))] == ([expected] if expected else [])


def test_many_tests_make_one_line():
    source = "".join(f"def test_{n}():\n    assert f({n})\n" for n in range(1500))
    assert texts(FileChange("test_\x1b[2J\n.py", source)) == [
        "tests removed: test_0 (test_ .py), test_1 (test_ .py), test_2 (test_ .py) and 1,497 more"
    ]


def test_broken_source_never_raises_and_equals_itself():
    dice = random.Random(1)
    for sample in SAMPLES.values():
        for _ in range(20):
            source = list(start(sample))
            for _ in range(6):
                source.insert(dice.randrange(len(source)), dice.choice(["{" * 99, *"{}()[]\"'`\n\\@#", "/*"]))
            assert texts(FileChange(sample.path, "".join(source), "".join(source))) == []
