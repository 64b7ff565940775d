"""What the measurements share."""

import contextlib
import statistics
import tempfile

from tests.project import PANEWARD, Project, wait_for

PRINTS = 'n=0; while :; do n=$((n + 1)); echo "step $n: reading $(echo $n | tr 0-9 a-j).py"; sleep 0.5; done'
"""New words twice a second, so that every capture differs and each is a sign of life."""
_label, _command = "", PANEWARD


@contextlib.contextmanager
def of_release(name, command):
    """Inside, projects run this command, and rows bear its name. What the release cannot do is a row too."""
    global _label, _command
    _label, _command = f"{name}: ", command
    try:
        yield
    except AssertionError as error:
        show("not measured", " ".join(str(error).split())[:100])
    finally:
        _label, _command = "", PANEWARD


@contextlib.contextmanager
def project_with(tasks, script, settings="", chain=False):
    with tempfile.TemporaryDirectory() as top:
        project = Project(top)
        project.command = _command
        try:
            project.configure(settings)
            project.script("all", script)
            for number in range(1, tasks + 1):
                after = [number - 1] if chain and number > 1 else []
                project.task(number, after=after, text=f"# job-{number:04}")
            yield project
        finally:
            project.close()


def wait_for_agents(project, count):
    wait_for(lambda: sum(issue["pane"] is not None for issue in project.issues().values()) >= count, timeout=180)


def percentile(values, share):
    return statistics.quantiles(values, n=100, method="inclusive")[share - 1]


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def show(what, figure, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {_label}{what} | {figure} | {target} | {verdict} |", flush=True)
