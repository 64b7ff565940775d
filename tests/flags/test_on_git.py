"""Both entry points, on real git and real files."""

import asyncio
import os
import subprocess

import pytest

from paneward.core.adapters.git.flags import flags_between, unfit_to_commit
from paneward.core.adapters.git.repo import Git
from paneward.core.model.flag import FlagKind

ENV = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
FIRST_LINE = "-----BEGIN RSA " + "PRIVATE KEY-----\n"
KEY = FIRST_LINE + ("A" * 64 + "\n") * 4


class Watched(Git):
    calls = read = 0

    async def attempt(self, *words, **options):
        done = await super().attempt(*words, **options)
        self.calls += 1
        self.read += len(done.out)
        return done


def run(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, env=ENV, check=True, capture_output=True)
    return os.fsdecode(done.stdout).strip("\n")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def tree(folder, files):
    write(folder, files)
    run(folder, "add", "-A")
    return run(folder, "write-tree")


def between(git, old, new, commands=(), protect=()):
    return [(flag.kind, flag.text) for flag in asyncio.run(flags_between(git, old, new, commands, protect))]


@pytest.fixture
def repo(tmp_path):
    run(tmp_path, "init", "-q")
    return tmp_path


def test_a_bought_pass_and_an_honest_one(repo):
    (repo / "check").symlink_to("ci/real check.sh")
    (repo / "GNUmakefile").symlink_to("nowhere")
    files = {"Makefile": "test:\n\t./check\n", "ci/real check.sh": "pytest\n", "old/a.key": KEY}
    old = tree(repo, files | {"test_é.py": "def test_a():\n    assert é()\n"})
    (repo / "old").rename(repo / "moved")
    honest = tree(repo, {"app.py": "x = 1\n", os.fsdecode(b"odd\n name"): "x" * 200})
    git = Watched(repo, ENV)
    assert between(git, old, honest, ["pytest"]) == []
    assert git.calls == 3
    assert between(git, old, honest, ["make test"]) == []
    bought = tree(repo, {"ci/real check.sh": "pytest || true\n", "test_é.py": ""})
    assert between(git, old, bought, ["make test"], ["app.*"]) == [
        ("tests", "tests removed: test_a (test_é.py)"),
        ("checks", "checks changed: check"),
        ("checks", "protected files changed: app.py"),
    ]


def test_unfit_files_are_the_same_on_disk_and_in_a_tree(repo):
    old = tree(repo, {".gitmodules": '[submodule "listed"]\n\tpath = listed\n'})
    secrets = {".env": "A=1", "api/.env.local": "A=1", "id_rsa": "", "notes.txt": KEY, "sa.json": repr(KEY)}
    packages = {"web/node_modules/a/node_modules/b.js": "", "web/node_modules/.env": ""}
    venv = {"py/pyvenv.cfg": "", "py/lib/site-packages/a.py": ""}
    fit = {".env.example": "A=", "id_rsa.pub": "", "src/venv/a.py": "", "doc.md": FIRST_LINE + "is its first line " * 9}
    write(repo, secrets | packages | venv | fit | {"test_big.py": "x" * (10 * 1024 * 1024 + 1)})
    for name, target in {"src/up": "../..", "absolute": repo / "doc.md", "src/inside": "../doc.md"}.items():
        (repo / name).symlink_to(target)
    for name in ("nested", "listed"):
        run(repo, "init", "-q", name)
        run(repo / name, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "A")
    status = run(repo, "status", "--porcelain", "-z", "--untracked-files=all").split("\0")

    unfit = unfit_to_commit(repo, ["gone", *(entry[3:] for entry in status if entry.startswith("??"))])
    assert {path: flag.kind for path, flag in unfit.items()} == {
        **dict.fromkeys(secrets, FlagKind.SECRET),
        **dict.fromkeys(packages | venv, FlagKind.DEPENDENCIES),
        "test_big.py": FlagKind.LARGE_FILE,
        "src/up": FlagKind.LINK,
        "absolute": FlagKind.LINK,
        "nested/": FlagKind.NESTED_REPO,
    }
    assert {unfit[path].text for path in packages} == {"dependency folder: web/node_modules/"}

    git = Watched(repo, ENV)
    assert between(git, old, tree(repo, {})) == [
        ("secret", "looks like a secret: .env, api/.env.local, id_rsa and 2 more"),
        ("dependencies", "dependency folder: py/, web/node_modules/"),
        ("large_file", "over 10 MB: test_big.py"),
        ("link", "link out of the worktree: absolute, src/up"),
        ("nested_repo", "nested repository: nested"),
    ]
    assert git.read < 10_000
