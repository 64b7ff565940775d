"""GitHub's issues as a source of work."""

from collections.abc import Mapping, Sequence

from paneward.core.adapters.github.discussion import as_text
from paneward.core.adapters.github.gateway import GitHub
from paneward.core.model.batch import MAX_ISSUES, Batch, Outside, Plan
from paneward.core.model.errors import NO_GITHUB, UserError
from paneward.core.model.github import Discussion, IssueUpdate, Poll
from paneward.core.model.issue import Issue, Task
from paneward.core.model.selection import Selection
from paneward.core.model.text import one_line
from paneward.core.parsing.dependencies import declared
from paneward.core.parsing.selection import check_size, numbers
from paneward.core.rules.scheduling import admission, outside


class GitHubIssues:
    reports_on_issues = True

    def __init__(self, github: GitHub | None) -> None:
        """A command that needs no word from GitHub runs with None, and so with no token."""
        self._github = github

    @property
    def github(self) -> GitHub:
        if self._github is None:
            raise UserError(NO_GITHUB)
        return self._github

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        return await _plan_issues(self.github, batch, selection)

    async def discussion(self, issue: Issue) -> Discussion | None:
        """The issue as it is now; None if it is gone."""
        return await self.github.discussion(int(issue.id))

    async def text(self, issue: Issue) -> str:
        found = await self.discussion(issue)
        return as_text(found) if found else ""

    async def poll(self, refs: Mapping[str, str | None], pulls: Sequence[int]) -> Poll:
        return await self.github.poll(refs, pulls)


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
        if why := admission.why_not_added(batch, str(number)) or admission.why_left_out(
            batch, text, is_named=named.get(number, False)
        ):
            notes.append(f"left out #{number}: {why}")
        elif text:
            depends_on = admission.dependencies_from(
                ("blocked-by link", text.blocked_by), ("body", declared(text.body, slug))
            )
            issues.append(Issue(str(number), Task(one_line(text.title), text.url, depends_on)))
            texts[str(number)] = text.body
    refs = admission.outside_refs(batch, issues)
    answers = (await github.poll(dict.fromkeys(refs), ())).issues if refs else {}
    looked_up = {
        ref: outside.state_of(news) if isinstance(news, IssueUpdate) else Outside() for ref, news in answers.items()
    }
    return Plan(tuple(issues), texts, looked_up, tuple(notes))
