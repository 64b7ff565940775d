"""The environment of a confined command."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.agents.profiles import built_in
from paneward.core.adapters.runners.environment import SEARCH_PATHS
from paneward.core.adapters.system import processes
from paneward.core.config import RunnerConfig

CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "pnpm_config_store_dir": "pnpm-store",
    "YARN_GLOBAL_FOLDER": "yarn-berry",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "CARGO_HOME": "cargo",
    "GOPATH": "go",
    "GOMODCACHE": "go/pkg/mod",
    "GOCACHE": "go-build",
    "GRADLE_USER_HOME": "gradle",
    "MAVEN_USER_HOME": "maven-wrapper",
}
"""Apart from the user's own caches, whose files are run outside and are often linked into the main checkout."""
MAVEN_REPOSITORY = Path("/tmp/maven-repository")
"""Where Maven's cache is mounted. MAVEN_OPTS has no way to quote a space in the real path."""
_WITHHELD = re.compile(
    r"(?:\w+_)?(?:GH|GITHUB|GITEA|FORGEJO)_(?:\w+_)?(?:TOKEN|PAT)|SSH_\w+|GIT_ASKPASS|VSCODE_(?:GIT|IPC)_\w+|"
    r"TMUX\w*|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|GPG_AGENT_INFO|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY"
)
_TOKEN = re.compile(r"\b(?:gh[pousr]_|github_pat_)\w{20}")
_FOR_AN_IMAGE = re.compile(
    r"TERM|COLORTERM|LANG|TZ|XDG_(?:CONFIG|DATA|STATE)_HOME|(?i:(?:https?|no)_proxy)|GIT_(?:AUTHOR|COMMITTER)_\w+|"
    rf"(?:PANEWARD|{'|'.join(prefix for each in built_in().values() for prefix in each.confined.prefixes)})_\w+"
)
"""The rest of this machine's environment would mislead the programs of an image."""


def for_inside(
    config: RunnerConfig, base: Mapping[str, str], env: Mapping[str, str], caches: Path
) -> tuple[dict[str, str], dict[str, str]]:
    """The variables to hand down, and the paths, which only the command itself may get."""
    tokens = [value.strip() for name, value in base.items() if _WITHHELD.fullmatch(name) and name.endswith("TOKEN")]

    def is_passed(name: str, value: str) -> bool:
        if base.get(name) != value:  # Set for this command, by paneward or in its config.
            return True
        is_secret = _WITHHELD.fullmatch(name) or _TOKEN.search(value) or value.strip() in filter(None, tokens)
        return not is_secret and (config.kind != "container" or bool(_FOR_AN_IMAGE.fullmatch(name)))

    passed = {name: value for name, value in env.items() if is_passed(name, value) and name != processes.MARK}
    if config.kind == "container":
        for name in passed.keys() & SEARCH_PATHS:
            usual = base.get(name, "").split(os.pathsep)
            passed[name] = os.pathsep.join(entry for entry in passed[name].split(os.pathsep) if entry not in usual)
        # The image's own PATH goes after it.
        passed["PANEWARD_PATH"] = passed.pop("PATH", "")
    else:
        passed |= _for_gems(passed, caches)
    passed |= {name: str(caches / folder) for name, folder in CACHES.items()}
    passed["MAVEN_OPTS"] = f"{passed.get('MAVEN_OPTS', '')} -Dmaven.repo.local={MAVEN_REPOSITORY}".lstrip()
    passed["GIT_LFS_SKIP_PUSH"] = "1"  # A hook has no keys, so paneward uploads from outside.
    passed |= {"TMPDIR": "/tmp", "HOME": base.get("HOME") or str(Path.home())}
    for name, is_given, value in (word.partition("=") for word in config.env):
        if is_given or name in env:
            passed[name] = value if is_given else env[name]
        else:
            passed.pop(name, None)
    names = passed.keys() & {*SEARCH_PATHS, *CACHES, "MAVEN_OPTS", "GEM_HOME", "GEM_PATH", "TMPDIR", "HOME"}
    paths = {name: passed.pop(name) for name in sorted(names)}
    return passed, paths


def _for_gems(env: Mapping[str, str], caches: Path) -> dict[str, str]:
    """New gems go to the caches, and the user's are still found. A separator at the end adds Ruby's own folders."""
    installed = filter(None, (env.get("GEM_HOME"), env.get("GEM_PATH")))
    return {"GEM_HOME": str(caches / "gems"), "GEM_PATH": os.pathsep.join([str(caches / "gems"), *installed, ""])}
