"""From what a person selected to a checked plan. Nothing here writes or starts anything."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.github.gateway import GitHub
from paneward.core.adapters.store import Store
from paneward.core.adapters.tasks import task_files
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import MAX_ISSUES, Batch, Outside, Plan
from paneward.core.model.errors import UserError
from paneward.core.model.github import IssueState, IssueText, IssueUpdate, PullStatus
from paneward.core.model.issue import Dependency, Issue, Role, Status, label
from paneward.core.model.text import one_line
from paneward.core.parsing.dependencies import declared
from paneward.core.parsing.selection import Selection, check_size, numbers, split_words
from paneward.core.rules.scheduling import outside
from paneward.core.rules.scheduling.graph import waves
from paneward.core.services.branch_allocation import check_unclaimed, place
from paneward.core.services.wiring import Adapters


async def plan(area: Area, git: Git, github: GitHub | None, batch: Batch, selection: Selection) -> Plan:
    """For `batch`, which may already hold issues."""
    found = await _plan_issues(github, batch, selection) if github else _plan_tasks(area, batch, selection.words)
    check_size(len(batch.tasks) + len(found.issues))
    waves({**batch.issues, **{issue.id: issue for issue in found.issues}}.values())
    check_unclaimed(area, found.issues)
    return found.but(issues=tuple(await place(area, git, batch, found.issues)))


async def plan_addition(adapters: Adapters, batch: Batch, words: Sequence[str]) -> Plan:
    github = adapters.hub if batch.uses_github else None
    return await plan(adapters.area, adapters.worktrees.git, github, batch, Selection(tuple(words)))


def _already(batch: Batch, issue_id: str) -> str | None:
    known = batch.issues.get(issue_id)
    if known and known.role is Role.TASK:
        return "it is already in the batch"
    return "its agent is still at work on a fix" if known and (known.phase or known.job) else None


def _dependencies(*sources: tuple[str, Iterable[str]]) -> tuple[Dependency, ...]:
    origins: dict[str, str] = {}
    for origin, ids in sources:
        for each in ids:
            origins.setdefault(each, origin)
    return tuple(Dependency(*entry) for entry in origins.items())


def _plan_tasks(area: Area, batch: Batch, words: Sequence[str]) -> Plan:
    folder = Path(batch.tasks_dir or "")
    files = task_files.find(folder)
    if not files:
        raise UserError(f"{folder} holds no task; a task is 12-add-login.md, name.md or name/GOAL.md")
    # A task may be named by its id, its number, or its file.
    ids = {
        name: task_id
        for task_id, path in files.items()
        if path.name != task_files.GOAL
        for name in (path.name, path.stem)
    }
    ids |= {task_files.key(task_id): task_id for task_id in files}

    def resolve(name: str, whose: str) -> str:
        for candidate in (task_files.key(name), Path(name.removesuffix("/" + task_files.GOAL)).name):
            if candidate in ids:
                return ids[candidate]
        raise UserError(
            f"{whose}{label(name)}, but {folder} has no such task; its tasks are {one_line(', '.join(files), 200)}"
        )

    finished = area.config.verify.status
    issues, texts, notes = [], {}, []
    named = [resolve(part, "you named ") for word in words for part in ([word] if word in ids else split_words([word]))]
    for task_id in dict.fromkeys(named) or files:
        task = task_files.read(task_id, files[task_id])
        why = _already(batch, task_id) or (task.is_finished(finished) and f"its status is {task.status}")
        is_done = task_id in batch.issues and batch.issues[task_id].status is Status.COMPLETED
        if not (why or named) and is_done and Store(area).text(task_id) == task.text:
            why = "an earlier batch completed it; name it, or change it, to run it again"
        if why:
            notes.append(f"left out {label(task_id)}: {why}")
            continue
        whose = f"{task.path} depends on "
        in_body = declared(task.body, names=ids)
        sources = (("frontmatter", task.depends_on), ("body", in_body))
        depends_on = _dependencies(*((origin, [resolve(name, whose) for name in names]) for origin, names in sources))
        issues.append(Issue(task_id, task.title, task.path, depends_on))
        texts[task_id] = task.text
    looked_up = {}
    for ref in _outside_refs(batch, issues):
        task = task_files.read(ref, files[ref])
        looked_up[ref] = Outside(IssueState.CLOSED if task.is_finished(finished) else IssueState.OPEN, task.title)
    return Plan(tuple(issues), texts, looked_up, tuple(notes))


def _outside_refs(batch: Batch, issues: list[Issue]) -> list[str]:
    inside = {*batch.issues, *(issue.id for issue in issues)}
    return list(dict.fromkeys(d.id for issue in issues for d in issue.depends_on if d.id not in inside))


async def _plan_issues(github: GitHub, batch: Batch, selection: Selection) -> Plan:
    slug = github.address.slug
    named = numbers(selection.words, slug)
    found = await github.read_issues(list(named)) if named else {}
    if selection.has_filter:
        matches = await github.list_issues(selection.labels, selection.milestone, selection.assignee, MAX_ISSUES + 1)
        found = {**{text.number: text for text in matches}, **found}
        check_size(len(found))
    if not found:
        raise UserError(f"no open issue of {slug} matches; check the label, milestone or assignee")
    issues, texts, notes = [], {}, []
    for number, text in found.items():
        if named.get(number) and text is None:
            raise UserError(f"{slug} has no issue #{number}; check the number, and that the token can read the repo")
        if named.get(number) and text and text.is_pull:
            raise UserError(f"#{number} is a pull request, not an issue; to look after it, run `paneward prs {number}`")
        if why := _already(batch, str(number)) or why_left_out(batch, text, is_named=named.get(number, False)):
            notes.append(f"left out #{number}: {why}")
        elif text:
            depends_on = _dependencies(("blocked-by link", text.blocked_by), ("body", declared(text.body, slug)))
            issues.append(Issue(str(number), one_line(text.title), text.url, depends_on))
            texts[str(number)] = text.body
    refs = _outside_refs(batch, issues)
    answers = (await github.poll(dict.fromkeys(refs), ())).issues if refs else {}
    looked_up = {
        ref: outside.state_of(news) if isinstance(news, IssueUpdate) else Outside() for ref, news in answers.items()
    }
    return Plan(tuple(issues), texts, looked_up, tuple(notes))


def why_left_out(batch: Batch, text: IssueText | None, *, is_named: bool) -> str | None:
    if text is None:
        return "there is no such issue"
    if text.is_pull:
        return "it is a pull request"
    if text.state is not IssueState.OPEN:
        return "it is closed"
    pull = next((link for link in text.links if link.status is PullStatus.OPEN and batch.is_ours(link.head_repo)), None)
    return f"it has an open pull request, #{pull.number}" if pull and not is_named else None
