"""A forge's issues as a source of work."""

import hashlib
from collections.abc import Mapping, Sequence

from paneward.core.adapters.forge.connection import ForgeConnection
from paneward.core.model.batch import MAX_ISSUES, Batch, Current, Outside, Plan, Recheck, Scan
from paneward.core.model.durations import counted
from paneward.core.model.errors import NO_FORGE, UnavailableError, UserError
from paneward.core.model.forge import Discussion, IssueState, IssueText, IssueUpdate, Poll
from paneward.core.model.issue import Issue, Task
from paneward.core.model.selection import Selection
from paneward.core.model.text import one_line, plain
from paneward.core.parsing.choices import from_labels, with_choices
from paneward.core.parsing.dependencies import declared
from paneward.core.parsing.markdown import TooIntricateError
from paneward.core.parsing.selection import check_size, numbers
from paneward.core.ports import Edit
from paneward.core.rules.scheduling import admission, outside


class ForgeIssues:
    reports_on_issues = True

    def __init__(self, forge: ForgeConnection | None) -> None:
        """A command that needs no word from the forge runs with None, and so with no token."""
        self._forge = forge
        self._after: str | None = None
        self._matching: set[str] = set()
        """These two are of the scan's present pass."""

    @property
    def forge(self) -> ForgeConnection:
        if self._forge is None:
            raise UserError(NO_FORGE)
        return self._forge

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        return await _plan_issues(self.forge, batch, selection)

    async def text(self, issue: Issue) -> str:
        found = await self.forge.discussion(int(issue.id))
        return _as_text(found) if found else ""

    async def current(self, batch: Batch, issue: Issue) -> Current:
        found = await self.forge.discussion(int(issue.id))
        if found is None:
            raise UnavailableError(f"{issue.label} is no longer on {self.forge.profile.name}")
        wrote_at = max((comment.at for comment in found.comments if not comment.can_push), default=0)
        return Current(_task(found.issue, self.forge.slug), _as_text(found), not found.author.can_push, wrote_at)

    async def recheck(self, batch: Batch, issues: Sequence[Issue]) -> Mapping[str, Recheck]:
        """One that is gone may only have been moved, or be hidden from the token."""
        updates = (await self.poll(dict.fromkeys(issue.id for issue in issues))).issues
        return {
            name: Recheck("it is closed as not planned" if update.state is IssueState.NOT_PLANNED else "")
            for name, update in updates.items()
            if isinstance(update, IssueUpdate) and update.state is not IssueState.GONE
        }

    async def create(self, text: str) -> str:
        title, _, rest = plain(text).strip().partition("\n")
        if not title:
            raise UserError("the new task has no text; say what is to be done")
        body = rest.strip() if len(title) <= 120 else plain(text)
        try:
            return str(await self.forge.create_issue(one_line(title, 120), body))
        except UnavailableError as error:
            raise UnavailableError(f"{error}. The issue may have been made; look before you try again") from None

    async def scan(self, batch: Batch, selection: Selection) -> Scan:
        texts, self._after = await self.forge.issue_page(selection, self._after)
        self._matching |= {str(text.number) for text in texts}
        new = tuple(
            str(text.number)
            for text in texts
            if str(text.number) not in batch.issues and not admission.why_left_out(batch, text, is_named=False)
        )
        if self._after:
            return Scan(new)
        matching, self._matching = frozenset(self._matching), set()
        return Scan(new, matching)

    async def set_label(self, issue: Issue, name: str, *, is_on: bool) -> None:
        await (self.forge.label_issue if is_on else self.forge.unlabel_issue)(int(issue.id), name)

    def done_edits(self, issue: Issue) -> Mapping[str, Edit]:
        return {}

    def closing_line(self, issue: Issue) -> str:
        return f"Closes #{issue.id}"

    async def mark_done(self, batch: Batch, issue: Issue) -> None:
        """The forge closes it when its closing line reaches the default branch."""

    async def poll(self, refs: Mapping[str, str | None]) -> Poll:
        return await self.forge.poll(refs, ())


async def _plan_issues(forge: ForgeConnection, batch: Batch, selection: Selection) -> Plan:
    slug = forge.slug
    named = numbers(selection.words, slug)
    found = await forge.read_issues(list(named)) if named else {}
    if selection.has_filter:
        matches = await forge.list_issues(selection.labels, selection.milestone, selection.assignee, MAX_ISSUES + 1)
        found = {**{text.number: text for text in matches}, **found}
        check_size(len(found))
    if not (found or batch.watch):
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
            try:
                issues.append(Issue(str(number), _task(text, slug)))
            except TooIntricateError as error:
                notes.append(f"left out #{number}: {error}")
                continue
            texts[str(number)] = text.body
    refs = admission.outside_refs(batch, issues)
    answers = (await forge.poll(dict.fromkeys(refs), ())).issues if refs else {}
    looked_up = {
        ref: outside.state_of(update) if isinstance(update, IssueUpdate) else Outside()
        for ref, update in answers.items()
    }
    return Plan(tuple(issues), texts, looked_up, tuple(notes))


def _as_text(discussion: Discussion) -> str:
    """The issue as an agent gets it. With no comments that is the body, unchanged."""
    parts = [f"## Comment by {comment.author}\n\n{comment.text}" for comment in discussion.comments]
    if discussion.left_out:
        count = counted(discussion.left_out, "comment")
        parts.append(f"(Left out: {count}, hidden or by neither the author nor anyone known to have write access.)")
    return "\n\n".join(filter(None, [discussion.issue.body, *parts]))


def _task(text: IssueText, slug: str) -> Task:
    depends_on = admission.dependencies_from(("blocked-by link", text.blocked_by), ("body", declared(text.body, slug)))
    digest = hashlib.sha256(f"{text.title}\n{text.body}".encode(errors="replace")).hexdigest()[:20]
    return with_choices(Task(one_line(text.title), text.url, depends_on, digest=digest), **from_labels(text.labels))
