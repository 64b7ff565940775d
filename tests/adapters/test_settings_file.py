"""Whether a person or a move of HEAD changed paneward.toml, on real git."""

import asyncio
import os
import subprocess

import pytest

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.settings_file import SettingsFile
from paneward.core.adapters.storage import kept_config
from paneward.core.adapters.storage.workspace import Area, load_config

EDIT = "echo 'poll = \"9s\"' >> paneward.toml"


@pytest.mark.parametrize(
    ("before", "change", "is_from_git"),
    [
        ("", EDIT, False),
        ("", f"{EDIT}; git commit -qam edit", False),
        ("", f"git switch -q other; git switch -q main; {EDIT}", False),
        ("", f"git switch -qc new; {EDIT}", False),
        (EDIT, "echo 'parallel = 2' > paneward.toml", False),
        ("", "git switch -q other", True),
        ("", "git switch -q --detach HEAD~1", True),
        ("", "git reset -q --hard HEAD~1", True),
        ("", "git merge -q other", True),
        ("", "git merge -q --squash other", True),
        ("", "git merge -q --no-ff --no-commit other", True),
        ("", "git cherry-pick other", True),
        ("", f"git switch -q other; {EDIT}", True),
        (EDIT, "git stash -q", True),
        (f"{EDIT}; git commit -qam edit", "git switch -q --detach HEAD~1", True),
    ],
)
def test_who_changed_it(project, before, change, is_from_git):
    def run(script, **env):
        subprocess.run(["sh", "-ec", script], cwd=project.root, env=project.env | env, check=True, capture_output=True)

    versions = "for n in 1 2; do echo parallel = $n > paneward.toml; git add -f paneward.toml; git commit -qm $n; done"
    other = "git switch -qc other; echo parallel = 3 > paneward.toml; git commit -qam 3; git switch -q main"
    run(f"{versions}; {other}; {before}", GIT_COMMITTER_DATE="2020-01-01T00:00:00")
    area = Area(project.root, "main", load_config(project.root))
    kept_config.keep(area)
    os.utime(kept_config.path(area), (1.6e9, 1.6e9))
    run(change)
    settings = SettingsFile(area, Git(project.root, project.env))
    assert settings.read() != area.config
    assert asyncio.run(settings.is_from_git()) is is_from_git
