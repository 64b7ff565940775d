"""What the journeys do to a project and its fake GitHub."""

import json

from tests.fakes.github import Check
from tests.project import wait_for

COPILOT = "copilot-swe-agent[bot]"
GREEN, RUNNING = Check(), Check(conclusion=None)
RED = Check("unit", "FAILURE", summary="expected 3 apples, got 4")


def configure(project, text=""):
    project.configure(f'poll = "0.3s"\n{text}')


def with_ci(hub, check=GREEN):
    hub.ci = lambda head: [check]


def add_issues(hub, *numbers, chained=False):
    for number in numbers:
        hub.add_issue(number, f"Issue {number}", f"Depends on #{number - 1}" if chained and number > 1 else "")


def pull_of(hub, issue):
    def find():
        return next((pull for pull in list(hub.pulls.values()) if pull.branch == f"paneward/main/{issue}"), None)

    return wait_for(find)


def once(project, *words, code=0):
    done = project.run("prs", *words, "--once", "--json", code=code)
    return {pull["number"]: pull for pull in json.loads(done.stdout)["prs"]}


def polls(hub, count=3):
    """Until the engine has had every chance to act on what GitHub now says."""

    def made():
        return sum("mergeStateStatus" in request.query for request in list(hub.requests))

    goal = made() + count
    wait_for(lambda: made() >= goal)


def shown(hub, commit, path):
    return hub.bare.git("show", f"{commit}:{path}")


def resumes(project):
    return [row[0] for row in project.launches() if row[2] == "resume"]


def kill(engine):
    engine.kill()
    engine.wait()
