"""Running a worktree's git hooks as jobs, when it is paneward that commits, merges or pushes there.

git is given a folder of stand-ins. Each looks for the real hook, so a repo with none asks for no node.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.runners.slurm_records import JobRecords
from paneward.core.adapters.system.files import write_atomically
from paneward.core.model.observation import HOOK_PREFIX

HOOKS = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit", "post-merge"),
    *("pre-rebase", "post-rewrite", "post-checkout", "pre-push"),
)
COMMANDS = frozenset({"commit", "merge", "rebase", "cherry-pick", "checkout", "switch", "push", "hook"})
"""Those that run these hooks. Any other must see the real `core.hooksPath`."""
_STAND_IN = """\
#!/bin/sh
unset GIT_CONFIG_PARAMETERS SLURM_JOB_ID SLURM_JOBID
hook=$(git rev-parse --path-format=absolute --git-path hooks)/${{0##*/}}
[ -x "$hook" ] || exit 0
mkdir -p {jobs} && record=$(mktemp {jobs}/{prefix}XXXXXXXX) || exit
exec {command} "$hook" "$@"
"""


def install(folder: Path, records: JobRecords, args: Sequence[str]) -> None:
    """Write the stand-ins into the folder, unless they are there."""
    command = shlex.join(records.command("\0", [*args, "--quiet"], ".", []))
    command = command.replace("\0", "'\"${record##*/}\"'")  # It stands within single quotes.
    fields = {"jobs": shlex.quote(str(records.folder)), "prefix": HOOK_PREFIX, "command": command}
    script = os.fsencode(_STAND_IN.format(**fields))
    for path in (folder / name for name in HOOKS):
        if not (os.access(path, os.X_OK) and path.read_bytes() == script):
            write_atomically(path, script)
            path.chmod(0o700)
