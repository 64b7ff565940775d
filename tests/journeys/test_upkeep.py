"""init, doctor, clean, report and the help."""

import json
import re

from paneward.core.config import parse_config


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
    assert warned == {"git identity", "trust", "permissions", "checks", "budget", "reviews"}
    assert all(";" in text for level, text in found.values() if level != "ok")
    project.configure("paralel = 1")
    assert "did you mean parallel" in findings(project, code=2)["config"][1]


def test_doctor_passes_a_sound_set_up(project, hub):
    project.configure('[verify]\ncommands = ["true"]')
    assert {level for level, _ in findings(project).values()} == {"ok"}
    assert hub.tip("paneward/doctor") is None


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
