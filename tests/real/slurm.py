"""A real Slurm of two nodes, on this run's own loopback."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.project import wait_for
from tests.real import isolation, user

NODES = ("n1", "n2")
CONFIG = """\
ClusterName=paneward
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
MessageTimeout=3
KillWait=2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=8
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=8
PartitionName=other Nodes=n1 Default=YES State=INACTIVE
PartitionName=work Nodes=n1,n2 State=UP
"""


class Cluster:
    toml = '[runner]\nkind = "slurm"\nargs = ["--partition=work"]\n'
    """The default partition takes no job, so nothing runs unless `args` arrive."""

    def __init__(self):
        assert isolation.is_isolated(), "Slurm runs here with no authentication, so only in a network namespace"
        # With no address but 127.0.0.1, the resolver that Slurm uses finds none at all.
        with user.acting_as(0):
            subprocess.run([_program("ip"), "address", "replace", "10.77.0.1/32", "dev", "lo"], check=True)
        self.folder = Path(tempfile.mkdtemp(prefix="slurm"))
        self.env = {"SLURM_CONF": str(self.folder / "slurm.conf")}
        self.daemons = {}
        with contextlib.ExitStack() as stack:
            ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)]
        owner, host = pwd.getpwuid(os.getuid()).pw_name, socket.gethostname().partition(".")[0]
        (self.folder / "slurm.conf").write_text(CONFIG.format(folder=self.folder, user=owner, host=host, ports=ports))

    def __enter__(self):
        try:
            for name in ("controller", *NODES):
                self.start(name)
            self.wait_until_idle()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.daemons):
            self.kill(name)
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("SLURM_CONF") == self.env["SLURM_CONF"] or self._is_step(process):
                    process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, name):
        command = [_program("slurmctld"), "-D"] if name == "controller" else [_program("slurmd"), "-D", "-N", name]
        with (self.folder / f"{name}.log").open("a") as log:
            self.daemons[name] = subprocess.Popen(
                command, cwd=self.folder, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self, name):
        daemon = self.daemons.pop(name)
        daemon.kill()
        daemon.wait()

    def wait_until_idle(self):
        wait_for(lambda: self.ask("sinfo", "-h", "-p", "work", "-o", "%t %D") == "idle 2", self.logs)

    def ask(self, *command):
        return subprocess.run(command, env=self._env, capture_output=True, text=True, timeout=30).stdout.strip()

    def jobs(self):
        """(state, node) of each job that is not over. It fails if the controller does not answer."""
        listing = subprocess.check_output(["squeue", "-h", "-a", "-o", "%T|%N"], env=self._env, text=True, timeout=30)
        return sorted(tuple(line.split("|")) for line in listing.splitlines())

    def hold(self, is_held=True):
        """Make new jobs wait, or let them start."""
        self.ask("scontrol", "update", "PartitionName=work", f"State={'DOWN' if is_held else 'UP'}")

    @contextlib.contextmanager
    def losing(self, node):
        """The node and all running jobs fall silent, as at a power cut, and the controller gives the node up."""
        silent = [psutil.Process(self.daemons[node].pid), *filter(self._is_step, psutil.process_iter())]
        assert len(silent) > 1
        for process in silent:
            process.suspend()
        self.ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
        yield
        for process in silent:
            with contextlib.suppress(psutil.Error):
                process.resume()
        self.ask("scontrol", "update", f"NodeName={node}", "State=RESUME")

    def _is_step(self, process):
        """A job's slurmstepd leaves its daemon's family, but stays in this cluster's folder."""
        with contextlib.suppress(psutil.Error):
            return process.name() == "slurmstepd" and Path(process.cwd()).is_relative_to(self.folder)
        return False

    def logs(self):
        return "\n".join(path.read_text()[-1500:] for path in self.folder.glob("*.log"))

    @property
    def _env(self):
        return {"PATH": os.environ["PATH"], **self.env}


def _program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    assert found, f"{name} is not installed; run .ci/real-slurm"
    return found


@pytest.fixture
def slurm():
    """The [runner] table, and the variables that it needs."""
    with Cluster() as cluster:
        yield cluster.toml, cluster.env
