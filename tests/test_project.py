"""The journeys are only as good as the project that runs them."""

import contextlib
import signal

import pytest

from tests.project import Project, is_alive, wait_for


def test_a_server_goes_only_after_every_process_of_the_project(tmp_path, fork_server):
    project, living = Project(tmp_path, fork_server=fork_server), []

    @contextlib.contextmanager
    def server():
        yield
        living.extend(filter(is_alive, [engine.pid, *(project.trace / "pids").read_text().split()]))

    with contextlib.closing(project):
        project.talks_to(server())
        project.task("1", 'while :; do nohup sleep 300 >/dev/null & echo $$ $! >> "$TRACE/pids"; sleep 0.01; done')
        engine = project.start()
        wait_for((project.trace / "pids").exists, project.output)
    assert living == []


@pytest.mark.parametrize("how", ["forked", pytest.param("installed", marks=pytest.mark.installed)])
@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_forked_command_ends_as_the_installed_one_does(project, how, number, code):
    refused = project.run("status", cwd=project.trace, code=2)
    assert refused.stdout == "" and "not in a git repository" in refused.stderr
    project.task("1", "hang")
    engine = project.start()
    project.wait_running(1)
    engine.send_signal(number)
    assert engine.wait(30) == code and "dispatched" in project.output()
