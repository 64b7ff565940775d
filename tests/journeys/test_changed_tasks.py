"""A task that is cancelled or edited after its work is finished, and the mark that says it is done."""

import json

import pytest

from tests.fakes.github.state import Check
from tests.journeys.test_destinations import task_with_status, tracked_tasks, with_origin
from tests.project import wait_for

CHECKED = 'verify.commands = ["true"]'
EDIT = "echo 'Also handle None.' >> tasks/2.md"


def shell(project, folder, script):
    project.git("-c", f"alias.do=!{script}", "do", cwd=folder)


def colleague(project, script):
    shell(project, project.top / "colleague", f"git pull -q && {script} && git commit -qam Theirs && git push -q")


def merged(project):
    return [name for name, issue in project.issues().items() if issue["merged"]]


@pytest.mark.parametrize("who", ["the user", "a colleague"])
def test_cancelled_and_edited_work_is_not_merged_with_the_rest(project, who):
    project.configure(f'deliver = "{"local" if who == "the user" else "push"}"\n{CHECKED}')
    for name in "1234":
        task_with_status(project, name)
    task_with_status(project, "5", after=[1]), project.script("2.resume", "ok")
    tracked_tasks(project), with_origin(project), project.run_tasks()
    changes = f"sed -i.old s/open/wontfix/ tasks/1.md && {EDIT} && rm tasks/3.md"
    if who == "the user":
        shell(project, project.root, f"{changes} && git commit -qam Mine")
    else:
        colleague(project, changes), project.git("fetch", "-q")
    told = " ".join(project.run("report", "--markdown").stdout.split())
    assert all(why in told for why in ("its status is wontfix", "its file was deleted", "its task was edited"))
    done = project.run("merge", "--all", code=1)
    said = done.text
    assert "#1: left, since its task was cancelled" in said and "and then returns for review" in said
    assert merged(project) == ["4"]
    project.run("--headless")
    assert "+Also handle None." in project.prompt(2) and merged(project) == ["4"]
    assert "though its task was cancelled" in project.run("merge", 1, 2).stdout
    assert "wontfix" in project.git("show", "main:tasks/1.md") and len(project.launches()) == 6
    assert project.git("show", "main:tasks/2.md").endswith("Status: closed\nAlso handle None.")


@pytest.mark.parametrize("merge", ["auto", "manual"])
def test_a_cancellation_during_the_queues_checks_ends_the_approval(project, merge):
    cancel = f"case $PWD in *merge.queue*) rm -f {project.root}/tasks/1.md;; esac"
    project.configure(f"verify.commands = [{json.dumps(cancel)}]\n" + ('merge = "auto"' if merge == "auto" else ""))
    project.task("1"), tracked_tasks(project), project.run_tasks()
    if merge == "manual":
        project.run("merge", 1, code=1)
    assert not merged(project) and "its file was deleted" in project.run("report", "--json").stdout
    project.git("checkout", "tasks"), project.configure(CHECKED), project.run("merge", "--all")
    assert merged(project) == ["1"]


@pytest.mark.parametrize("source", ["file", "command", "pushed file"])
def test_a_list_cancels_only_by_a_status(project, source):
    def listed(*statuses):
        return json.dumps([{"id": n, "title": f"T{n}", "status": word} for n, word in enumerate(statuses, 1)])

    project.configure(f'deliver = "{"push" if source == "pushed file" else "local"}"\n{CHECKED}')
    path = project.write("tasks/tasks.json", listed("open", "open", "open"))
    tracked_tasks(project), with_origin(project)
    project.run(
        "run", "--headless", *(("--tasks-command", f"cat {path}") if source == "command" else ("--tasks", path))
    )
    if source == "pushed file":
        (project.top / "colleague/tasks/tasks.json").write_text(listed("cancelled", "done"))
        colleague(project, "true")
    else:
        path.write_text(listed("cancelled", "done"))
    assert "its status is cancelled" in project.run("merge", "--all").stdout and merged(project) == ["2", "3"]
    path.write_text("not JSON")
    assert "its status is cancelled" in project.run("merge", "--all").stdout and merged(project) == ["2", "3"]


@pytest.mark.parametrize("deliver", ["local", "pull_request"])
def test_an_issue_that_is_closed_as_not_planned_is_merged_only_by_name(project, hub, deliver):
    project.configure(f'deliver = "{deliver}"\npoll = "0.3s"\n{CHECKED}')
    hub.ci = lambda head: [Check()]
    hub.add_issue(1, "One"), hub.add_issue(2, "Two"), project.run("run", 1, 2, "--headless")
    hub.close_issue(1, "NOT_PLANNED"), hub.close_issue(2)
    assert "closed as not planned" in project.run("merge", "--all").stdout and merged(project) == ["2"]
    assert "closed as not planned" in project.run("report", "--json").stdout
    project.run("merge", 1)
    assert merged(project) == ["1", "2"]


@pytest.mark.parametrize("deliver", ["local", "pull_request"])
def test_an_edit_of_a_finished_issue_reaches_its_agent_before_the_merge(project, hub, deliver):
    (
        project.configure(f'deliver = "{deliver}"\npoll = "0.3s"\n{CHECKED}'),
        project.script("1.resume", "work none.txt; ok"),
    )
    hub.ci = lambda head: [Check()]
    issue = hub.add_issue(1, "One", "Make it blue.")
    project.run("run", 1, "--headless")
    issue.body += "\nAlso handle None."
    project.run("merge", "--all", code=None), project.run("--headless")
    assert not merged(project) and "+Also handle None." in project.prompt(1)
    project.run("merge", 1)
    assert merged(project) == ["1"] and len(project.launches()) == 2


def test_a_pull_request_is_not_merged_over_a_colleagues_edit_of_its_task(project, hub):
    project.configure(f'deliver = "pull_request"\npoll = "0.3s"\n{CHECKED}')
    hub.ci = lambda head: [Check()]
    project.task("2", text="# Two\n\nStatus: open\n\nMake it blue."), project.script("2.resume", "work none.txt; ok")
    tracked_tasks(project), project.git("push", "-q", "origin", "main"), project.run_tasks()
    project.git("clone", "-q", project.git("remote", "get-url", "origin"), project.top / "colleague")
    colleague(project, EDIT), hub.sync()
    project.run("merge", "--all", code=None), project.run("--headless")
    wait_for(lambda: len(project.launches()) == 2)
    assert "+Also handle None." in project.prompt(2) and not merged(project)
    project.run("merge", 2)
    assert merged(project) == ["2"] and len(project.launches()) == 2
    assert "nothing to run" in project.run_tasks().stdout


def test_an_agent_gets_both_the_users_edit_and_a_colleagues(project):
    project.configure(f'deliver = "push"\n{CHECKED}'), project.task("2"), project.script("2.resume", "ok")
    tracked_tasks(project), with_origin(project), project.run_tasks()
    colleague(project, EDIT), shell(project, project.root, "echo 'And mine.' >> tasks/2.md && git commit -qam Mine")
    project.run("merge", 2, code=1), project.run("--headless"), project.run("merge", 2)
    assert "+And mine.\n+Also handle None." in project.prompt(2) and merged(project) == ["2"]
    assert "nothing to run" in project.run_tasks().stdout


def test_a_checkout_of_a_branch_that_lacks_the_task_cancels_nothing(project):
    project.configure(CHECKED), project.git("branch", "older"), project.task("1"), tracked_tasks(project)
    project.run_tasks(), project.git("switch", "-q", "older"), project.run("merge", "--all")
    assert merged(project) == ["1"]


def test_a_box_that_is_added_to_a_finished_feature_goes_to_its_agent(project):
    project.configure(CHECKED), (path := project.write("tasks/login/tasks.md", "# Login\n\n- [ ] One\n"))
    project.script("login", r"work; printf '# Login\n\n- [x] One\n' > tasks/login/tasks.md; ok")
    tracked_tasks(project), project.run_tasks(), path.write_text("# Login\n\n- [ ] One\n- [ ] Two\n")
    done = project.run("merge", "--all", code=1)
    assert "its task was edited" in done.text


@pytest.mark.parametrize("kept", ["untracked", "in an unpushed commit", "in an unpushed item"])
def test_the_users_copy_is_marked_where_no_commit_can_mark_it(project, kept):
    project.configure(f'deliver = "push"\nmerge = "auto"\n{CHECKED}')
    is_item = kept == "in an unpushed item"
    path = project.write("tasks/TODO.md" if is_item else "tasks/1.md", "- [x] Old\n")
    if is_item:
        tracked_tasks(project)
    with_origin(project)
    path.write_text(text := "- [x] Old\n- [ ] New\n" if is_item else "# One\n\nStatus: open\n")
    if kept != "untracked":
        tracked_tasks(project)
    project.run("run", "--tasks", path if is_item else "tasks", "--headless")
    assert path.read_text() == text.replace("open", "closed").replace("[ ]", "[x]")
