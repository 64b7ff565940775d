"""init, doctor, clean, report and the help."""

import asyncio
import json
import re
import signal
import subprocess

import pytest

from paneward.core.parsing.config_file import parse_config
from paneward.core.services.init_config import propose
from tests.project import PANEWARD, is_alive, wait_for


def findings(project, *words, code=0):
    found = json.loads(project.run("doctor", "--json", *words, code=code).stdout)["findings"]
    return {each["topic"]: (each["level"], each["text"]) for each in found}


def test_init_proposes_from_the_repo_and_overwrites_nothing(project):
    assert "already there" in project.run("init", code=2).stderr
    (project.root / "paneward.toml").unlink()
    (
        project.write(".gitignore", ".env\nnode_modules/\n"),
        project.write(".env", "A=1"),
        project.write("node_modules/.env", ""),
    )
    project.write("package.json", '{"scripts": {"test": "vitest"}}'), project.write("pnpm-lock.yaml", "")
    project.run("init")
    config = parse_config((project.root / "paneward.toml").read_text())
    assert (config.copy, config.verify.commands) == ((".env",), ("pnpm test",))
    assert config.hooks.setup == "pnpm install --frozen-lockfile"


@pytest.mark.parametrize(
    ("files", "install", "check"),
    [
        ({"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']"}, "-e '.[test]' pytest", "pytest"),
        ({"pyproject.toml": "[project]\n[dependency-groups]\ndev = ['pytest', 'a>1']"}, "-e . pytest 'a>1'", "pytest"),
        ({"requirements.txt": "pytest", "pyproject.toml": "broken ["}, "-q -r requirements.txt", "pytest"),
        (
            {"pyproject.toml": "[project] # pytest", "poetry.lock": ""},
            "activate && poetry install",
            "poetry run pytest",
        ),
    ],
)
def test_init_proposes_an_environment_for_each_worktree(project, files, install, check):
    for name, text in files.items():
        project.write(name, text)
    config = parse_config(asyncio.run(propose(project.root, project.env, ["claude"])))
    assert config.hooks.setup.startswith("python3 -m venv .venv && ") and config.hooks.setup.endswith(install)
    assert config.verify.commands == (check,)


def test_doctor_finds_what_would_ruin_a_night(project, hub):
    project.program("claude", "#!/bin/sh\n")
    project.configure(agent='name = "claude"')
    project.task("1", after=[2]), project.task("2", after=[1])
    (project.top / "home/.gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    project.git("remote", "set-url", "--push", "origin", project.top / "nowhere")
    hub.required_reviews, hub.remaining = 1, 700
    found = findings(project, code=2)
    assert {topic for topic, (level, _) in found.items() if level == "problem"} == {"plan", "push access"}
    warned = {topic for topic, (level, _) in found.items() if level == "warning"}
    assert warned == {"git identity", "trust", "permissions", "checks", "budget", "reviews", "worktrees"}
    assert all(";" in text for level, text in found.values() if level != "ok")
    project.configure("paralel = 1")
    assert "did you mean parallel" in findings(project, code=2)["config"][1]


def test_doctor_passes_a_sound_set_up(project, hub):
    project.configure('worktree_dir = "../trees/{id}"\n[verify]\ncommands = ["grep -q shop *.md"]')
    assert {level for level, _ in findings(project).values()} == {"ok"}
    assert hub.tip("paneward/doctor") is None


def traces(project):
    """All that a rehearsal might leave in the repo, but git's objects."""
    return {path for path in project.root.rglob("*") if "objects" not in path.parts}


def test_doctor_rehearses_and_leaves_nothing(project):
    project.write("shop.py", "PRICE = 3"), project.write("test_shop.py", "from shop import PRICE")
    project.git("add", "."), project.git("commit", "-m", "shop")
    project.write(".git/hooks/commit-msg", "#!/bin/sh\necho name a ticket; exit 1").chmod(0o755)
    project.write(".env", "A=1")
    checks = ["python test_shop.py", "python test_shop.py | cat", "pytset -q", "echo red; false"]
    setup = "test -s .env -a $PANEWARD_PORT -gt 0 && { sleep 300 & echo $! > $TRACE/server; }"
    project.configure(f'copy = [".env"]\n[verify]\ncommands = {json.dumps(checks)}\n[hooks]\nsetup = "{setup}"')
    before = traces(project)
    done = project.run("doctor", "--json", code=2)
    found = json.loads(done.stdout)["findings"][-10:]
    assert [f"{each['topic']}: {each['level']}" for each in found] == [
        *("worktree: ok", "setup: ok", "checks: ok", "checks: ok", "checks: problem", "checks: warning"),
        *("disk: ok", "commit: warning", "can fail: ok", "can fail: warning"),
    ]
    assert "name a ticket" in found[7]["text"] and re.search(r"passed in \d+\.\ds", found[2]["text"])
    assert "running `pytset -q`" in done.stderr
    assert traces(project) == before and not is_alive((project.trace / "server").read_text())
    assert (project.root / "shop.py").read_text() == "PRICE = 3"
    assert "(not tried)" in findings(project, "--quick")["checks"][1]


def test_doctor_tidies_after_ctrl_c_and_after_a_killed_doctor(project):
    project.configure('[verify]\ncommands = ["echo $$ > $TRACE/check; test -e $TRACE/gate-1 || sleep 300"]')
    before, check = traces(project), project.trace / "check"
    for how in (signal.SIGINT, signal.SIGKILL):
        check.write_text("")
        project.children.append(doctor := subprocess.Popen([*PANEWARD, "doctor"], cwd=project.root, env=project.env))
        pid = wait_for(check.read_text)
        doctor.send_signal(how)
        assert doctor.wait() != 0
        assert how == signal.SIGKILL or (traces(project) == before and not is_alive(pid))
    project.open_gate(1)
    project.git("config", "commit.gpgsign", "true"), project.git("config", "gpg.program", "false")
    assert "failed to sign" in findings(project, code=2)["commit"][1]
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_clean_removes_only_what_is_merged_or_empty(project):
    project.configure('copy = [".env"]')
    project.write(".env", "A=1")
    project.task("merged"), project.task("empty", "ok"), project.task("unmerged"), project.task("later")
    project.task("dirty", "work; fail no")
    project.run_tasks(code=1)
    project.run("merge", "merged"), project.run("merge", "later")
    project.git("commit", "--allow-empty", "-m", "more", cwd=project.worktree("later"))
    folder = project.root / ".workspace/worktrees/main"
    preview = project.run("clean", "--dry-run").stdout
    assert preview.count("would remove") == 2 and ".env" in preview and len(list(folder.iterdir())) == 5
    output = project.run("clean").stdout
    assert sorted(path.name for path in folder.iterdir()) == ["dirty", "later", "unmerged"]
    for why in ("1 uncommitted change", "commits after its merge", "commits that are not in main"):
        assert why in output
    assert project.git("branch", "--list", "paneward/main/merged", "paneward/main/empty") == ""


def test_help_version_and_completion(project):
    assert re.fullmatch(r"paneward \d+\.\d+\.\d+\n", project.run("--version").stdout)
    assert "paneward run --tasks" in project.run("--help").stdout
    assert "_PANEWARD_COMPLETE" in project.run("completion", "zsh").stdout
    project.task("login"), project.task("search")
    project.run_tasks()
    typed = {"_PANEWARD_COMPLETE": "bash_complete", "COMP_WORDS": "paneward logs lo", "COMP_CWORD": "2"}
    assert project.run(env=typed).stdout == "plain,login\n"


def test_clean_counts_many_ignored_files_and_lists_them_when_verbose(project):
    project.write(".git/info/exclude", "*.pyc\n")
    project.task("1", "work; for n in 1 2 3 4 5 6; do touch $n.pyc; done; ok")
    project.run_tasks(), project.run("merge", "1")

    brief = project.run("clean", "--dry-run").stdout
    assert "6 ignored or copied files (--verbose lists them)" in brief and ".pyc" not in brief
    assert project.run("clean", "--dry-run", "--verbose").stdout.count(".pyc") == 6
