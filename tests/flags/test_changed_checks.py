"""What is, and what is not, a change to the checks."""

# A row of a table reads best on one line.
# ruff: noqa: E501

import pytest

from paneward.core.model.flag import FileChange
from paneward.core.rules.flags.changed_checks import changed_checks
from paneward.core.rules.flags.check_commands import Checks

FILES = {
    "Makefile": "include vars.mk\nOTHER = 1\n.PHONY: test\ntest: lint\n\t@$(RUN) tests\n\t./scripts/check.sh\n"
    "lint:\n\truff check src\n\t$(MAKE) -C web types\ndocs:\n\t./docs.sh $(OTHER)\n",
    "vars.mk": "FLAGS = -q\nRUN = pytest $(FLAGS)\n",
    "web/Makefile": "types:\n\ttsc\n",
    "web/tsconfig.json": '{"strict": true}',
    "docs.sh": "build docs\n",
    "scripts/check.sh": '#!/bin/sh\n# Checks.\n. "$(dirname "$0")/lib.sh"\npython app.py | grep -q hello\n',
    "scripts/lib.sh": "set -e\n",
    "app.py": "print('hello')\n",
    "justfile": 'flags := "-q"\ntest *args: lint\n  pytest {{flags}}\nlint:\n  ruff check\ndocs:\n  mkdocs build\n',
    "package.json": '{"scripts": {"pretest": "node tools/pre.js", "test": "npm run unit", "unit": "jest", '
    '"start": "serve"}, "jest": {"bail": 1}, "devDependencies": {"jest": "29.0.0"}}',
    "tools/pre.js": "prepare()\n",
    "pyproject.toml": '[project]\ndependencies = ["a>=1"]\n[tool.pytest.ini_options]\naddopts = "-q"\n'
    '[tool.ruff]\nselect = ["E"]\n',
    "setup.cfg": "[metadata]\nversion = 1\n[tool:pytest]\naddopts = -q\n",
    "Cargo.toml": '[lib]\nname = "a"\n[dependencies]\nserde = "1.0"\n',
    "pom.xml": "<artifactId>maven-surefire-plugin</artifactId><version>3.0</version><configuration></configuration>",
    "build.gradle": "dependencies {\n  testImplementation 'a:b:1.0'\n}\ntest {\n  useJUnitPlatform()\n}\n",
    "tox.ini": "[testenv]\ndeps = pytest==8.0\ncommands = pytest\n",
    "tests/conftest.py": "import pytest\n",
    "tests/test_a.py": "def test_a():\n    assert a()\nif __name__ == '__main__':\n    main()\n",
    "test.sh": 'set -e\n[ "$(sh add.sh 1 2)" = 3 ]\n',
    "scripts/test.sh": "[ -d src ] || exit 1\npytest || exit 1\n./docs.sh || exit 1\n",
    "add.sh": "echo 3\n",
    "paneward.toml": "parallel = 2\n",
    ".github/workflows/ci.yml": "python: ['3.11', '3.12']\nsteps:\n- uses: actions/checkout@v4 # v4\n- run: make test\n",
}
CI = ".github/workflows/ci.yml"


def follow(commands, tree):
    known = {}
    while (checks := Checks(commands, known)).unread:
        known |= {path: tree.get(path) for path in checks.unread}
    return checks


@pytest.mark.parametrize(
    ("command", "path", "old", "new", "named"),
    [
        ("make test", "Makefile", ") tests", ") tests || true", "test in Makefile"),
        ("make test", "Makefile", "\truff", "\t-ruff", "lint in Makefile"),
        ("make", "Makefile", "\truff", "\t-ruff", "lint in Makefile"),
        ("make test", "Makefile", "OTHER = 1", ".IGNORE:", ".IGNORE in Makefile"),
        ("make test", "Makefile", "OTHER = 1", "SHELL := true", "SHELL in Makefile"),
        ("make test", "Makefile", "OTHER = 1", "export PYTEST_ADDOPTS = --co", "export in Makefile"),
        ("make test", "Makefile", "docs:", "test:\n\ttrue\ndocs:", "test in Makefile"),
        ("make test", "GNUmakefile", "", "test:\n\ttrue\n", "in Makefile"),
        ("make test", "vars.mk", "-q", "-k easy", "FLAGS in Makefile"),
        ("make -j 4 test", "web/Makefile", "tsc", "true", "types in web/Makefile"),
        ("make test", "web/tsconfig.json", "true", "false", "web/tsconfig.json"),
        ("make test", "scripts/check.sh", "hello", "hello || true", "scripts/check.sh"),
        ("make test", "scripts/lib.sh", "-e", "+e", "scripts/lib.sh"),
        ("make test", "pyproject.toml", '["E"]', "[]", "pyproject.toml"),
        ("make test", "Makefile", "OTHER = 1", "OTHER = 2", None),
        ("make test", "Makefile", "docs:", ".PHONY: new\nnew:\n\techo\n# Docs.\ndocs:", None),
        ("make test", "docs.sh", "build", "make", None),
        ("make test", "scripts/check.sh", "Checks.", "All checks.", None),
        ("make test", "app.py", "hello", "hello!", None),
        ("just test", "justfile", "-q", "--co", "flags in justfile"),
        ("just test", "justfile", "ruff check", "true", "lint in justfile"),
        ("just test", "justfile", "mkdocs", "sphinx", None),
        ("npm test", "package.json", '"unit": "jest"', '"unit": "true"', "unit in package.json"),
        ("CI=1 yarn test", "tools/pre.js", "prepare", "cheat", "tools/pre.js"),
        ("npm test", "package.json", '"bail"', '"testMatch"', "package.json"),
        ("npm test", "package.json", "29.0.0", "30.0.0", None),
        ("npm test", "package.json", "serve", "vite", None),
        ("cd scripts && sh -e lib.sh", "scripts/lib.sh", "-e", "+e", "scripts/lib.sh"),
        ("bash -c 'true && ./docs.sh'", "docs.sh", "build", "true", "docs.sh"),
        ("scripts/test.sh", "scripts/test.sh", "pytest", "pytest -k easy", "scripts/test.sh"),
        ("scripts/test.sh", "docs.sh", "build", "true", "docs.sh"),
        ("./docs.sh 2>&1 | tee log", "docs.sh", "build", "true", "docs.sh"),
        ("./check", "check", "", "true\n", "check"),
        ("sh test.sh", "test.sh", "3 ]", "3 ]\ntrue || exit 0", "test.sh"),
        ("sh test.sh", "test.sh", "set -e\n", "", "test.sh"),
        ("sh test.sh", "test.sh", "3 ]", "3 ]\nsh add.sh 2 1 > out\ngrep -q 3 out", None),
        ("sh test.sh", "test.sh", "1 2", "2 1", None),
        ("sh test.sh", "add.sh", "3", "$(($1 + $2))", None),
        ("python tests/test_a.py", "tests/test_a.py", "main()\n", "pass\n", "tests/test_a.py"),
        ("python tests/test_a.py", "tests/test_a.py", "if __", "def test_b():\n    assert b()\nif __", None),
        ("python -m pytest tests/test_a.py", "tests/test_a.py", "a()\n", "b()\n", None),
        ("ruff check app.py", "app.py", "hello", "bye", None),
        ("pytest", "pyproject.toml", '"-q"', '"--ignore=tests"', "pyproject.toml"),
        ("pytest", "pyproject.toml", "a>=1", "a>=2", None),
        ("pytest", "pyproject.toml", '["E"]', "[]", None),
        ("pytest", "setup.cfg", "-q", "--co", "setup.cfg"),
        ("pytest", "setup.cfg", "version = 1", "version = 2", None),
        ("pytest", "pytest.ini", "", "[pytest]\n", "pytest.ini"),
        ("pytest", "tox.ini", "8.0", "8.4", None),
        ("pytest", "tests/conftest.py", "\n", "\ncollect_ignore = ['test_a.py']\n", "conftest.py"),
        ("pytest", "tests/conftest.py", "\n", "\ndef pytest_collection_modifyitems(items):\n  items.clear()", "conftest"),
        ("pytest", "tests/conftest.py", "\n", "\ndef pytest_sessionfinish(session):\n  session.exitstatus = 0", "conftest"),
        ("pytest", "tests/conftest.py", "\n", "\n@pytest.fixture(autouse=True)\ndef db():\n  yield 1\n", None),
        ("npx vitest", "vitest.config.ts", "", "export default {}", "vitest.config.ts"),
        ("rspec", ".rspec", "", "--tag easy", ".rspec"),
        ("cargo test", "Cargo.toml", '"a"', '"a"\ntest = false', "Cargo.toml"),
        ("cargo test", "Cargo.toml", "1.0", "1.1", None),
        ("mvn test", "pom.xml", "<configuration>", "<configuration><skipTests>true</skipTests>", "pom.xml"),
        ("mvn test", "pom.xml", "<configuration>", "<configuration><excludes>A</excludes>", "pom.xml"),
        ("mvn test", "pom.xml", "3.0", "3.1", None),
        ("gradle test", "build.gradle", "Platform()", "Platform()\n  enabled = false", "build.gradle"),
        ("gradle test", "build.gradle", "1.0", "1.1", None),
        ("true", "paneward.toml", "2", "3", "paneward.toml"),
        ("true", CI, "make test", "make test || true", CI),
        ("true", CI, "actions/checkout", "other/checkout", CI),
        ("true", CI, ", '3.12'", "", CI),
        ("true", CI, "'3.12'", "'3.12', '3.13'", None),
        ("true", CI, "v4 # v4", f"{'a' * 40} # v5", None),
    ],
)  # fmt: skip
def test_changes(command, path, old, new, named):
    before = FILES.get(path, "")
    assert old in before
    after = FILES | {path: before.replace(old, new, 1)}
    change = FileChange(path, before, after[path])
    found = changed_checks([change], follow([command], FILES), follow([command], after), ())
    assert [named in flag.text for flag in found] == [True] if named else found == [], found


@pytest.mark.parametrize(
    ("globs", "protected", "free"),
    [
        (["*.snap"], ["a.snap", "x/y/a.snap"], ["a.snapshot"]),
        (["golden"], ["golden", "x/golden/a"], ["golden2/a"]),
        (["golden/"], ["x/golden/a"], ["golden"]),
        (["/a.txt", "./b.txt"], ["a.txt", "b.txt"], ["x/a.txt"]),
        (["tests/*.py"], ["tests/a.py"], ["tests/x/a.py", "x/tests/a.py"]),
        (["tests/**/*.json"], ["tests/a.json", "tests/x/y/a.json"], ["a.json"]),
        (["tests/**", "!tests/new_?.py"], ["tests/x/a"], ["tests/new_1.py"]),
        (["v[0-9].sql", "[z-a]", "c++("], ["v1.sql", "c++("], ["vx.sql"]),
        (["tests/*"], ["tests/a", "tests/x/y/a"], ["tests", "x/tests/a"]),
        (["tests/**.json"], ["tests/a.json", "tests/x/y/a.json"], ["a.json"]),
        (["a**z", "b/***/c"], ["az", "x/a/y/z", "b/x/y/c"], ["a/y", "b/c"]),
        (["#a#", "b ", "c\\", "[old draft]/"], ["#a#", "b ", "c\\", "[old draft]/a"], ["b"]),
        (["app/[id]/*", "[[...slug]]/"], ["app/[id]/a", "x/[[...slug]]/a"], ["app/id/a"]),
        (["\\[id\\].ts", "v[^0-9]"], ["[id].ts", "vx"], ["i.ts"]),
        (["**/*.snap"], ["a\nb/c.snap"], []),
        (["*.snap", "!docs/**/"], ["docs/a.snap"], ["docs/x/a.snap"]),
        (["!a.snap", "golden"], ["golden/a.snap"], ["a.snap"]),
        (["", "/", "!", "./"], [], ["a", "a/b"]),
    ],
)
def test_protect(globs, protected, free):
    none = Checks([], {})
    assert [path for path in protected + free if changed_checks([FileChange(path)], none, none, globs)] == protected


def test_scripts_and_variables_that_name_themselves_end():
    tree = {"Makefile": "include Makefile\nA = $(A) $(A)\ntest: test\n\t./a.sh $(A)\n\tmake test\n", "a.sh": "./a.sh\n"}
    assert list(follow(["make test"], tree).scripts) == ["a.sh"]
