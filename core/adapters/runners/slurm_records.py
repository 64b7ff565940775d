"""The file in which each Slurm job says that it has started, and how it ended.

srun's own status cannot tell a command that failed from a node that did. The file is made before the job and then only
added to, since a network file system shows new content at the next open, but a new name much later.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import process_families
from paneward.core.adapters.system.files import read_end
from paneward.core.model.record import Record

_KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("slurm_keeper.py")))
# Slurm ends a job by signalling each process. The pause lets this shell get its own signal, and so record nothing.
_ON_NODE = (
    'trap : INT QUIT; echo "started $(date +%s)" >> "$0" && cd "$1" || exit; shift; '
    '"$@" 2>&1; code=$?; [ $code -le 128 ] || sleep 1; echo "exit $code" >> "$0"'
)


class JobRecord(Record, frozen=True):
    keeper: int | None = None
    """The process on this machine that runs its srun."""
    started: int | None = None
    exit: int | None = None


def job_name(token: str) -> str:
    return f"paneward-{token}"


class JobRecords:
    def __init__(self, area: Area) -> None:
        self.folder = area.home / "jobs"

    def tokens(self) -> list[str]:
        return [path.name for path in self.folder.glob("*")]

    def has(self, token: str) -> bool:
        return bool(token) and (self.folder / token).exists()

    def begin(self, token: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / token).touch()

    def command(self, token: str, options: Sequence[str], cwd: str, argv: Sequence[str]) -> list[str]:
        """The command that runs `argv` as a job. Of two like options, srun takes the later."""
        record, name = str(self.folder / token), job_name(token)
        srun = ["srun", *options, "--nodes=1", "--ntasks=1", "--export=ALL", f"--job-name={name}"]
        return [*_KEEPER, record, name, *srun, "/bin/sh", "-c", _ON_NODE, record, cwd, *argv]

    def read(self, token: str) -> JobRecord:
        lines = (line.partition(" ") for line in read_end(self.folder / token, 1000).split("\n")[:-1])
        found = {key: int(value) for key, _, value in lines if value.isdecimal()}
        return JobRecord(found.get("keeper"), found.get("started"), found.get("exit"))

    def is_abandoned(self, token: str, record: JobRecord) -> bool:
        """Whether its srun has come and gone."""
        return record.keeper is not None and not process_families.was_given(record.keeper, str(self.folder / token))

    def remove(self, token: str) -> None:
        (self.folder / token).unlink(missing_ok=True)
