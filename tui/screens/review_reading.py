"""The half of the review screen that shows one task's work, and moves about in it."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from paneward.core.model.durations import counted
from paneward.core.model.issue import Issue
from paneward.tui.control.keys import MOVES, key
from paneward.tui.review import review_text
from paneward.tui.review.diff import Diff, FileDiff
from paneward.tui.review.diff_rows import Kind
from paneward.tui.review.diff_view import DiffView
from paneward.tui.review.walk import Walk
from paneward.tui.review.work_reader import Work, WorkReader
from paneward.tui.screens.searchable import Searchable
from paneward.tui.text.lines import Line, joined, line, rule, wrap
from paneward.tui.widgets.canvas import Canvas
from paneward.tui.widgets.key_bar import KeyBar
from paneward.tui.widgets.preview import subject_title

WIDE = 120
"""From this width on, the tasks are listed beside the diff."""
READ_AHEAD = 2

READING_KEYS = [
    key("tab,right", "step(1)", "next task", "Go to the next task, and decide nothing"),
    key("shift+tab,left", "step(-1)", "previous task", "Go to the previous task"),
    key("right_square_bracket", "file(1)", "file", "Go to the next file"),
    key("left_square_bracket", "file(-1)", "previous file", "Go to the previous file"),
    key("right_curly_bracket", "hunk(1)", "hunk", "Go to the next hunk"),
    key("left_curly_bracket", "hunk(-1)", "previous hunk", "Go to the previous hunk"),
    key("enter", "fold", "fold", "Fold or unfold the file; in the list of files, go to it"),
    key("w", "whole", "whole diff", "Switch between what changed since you last saw it and all of the work"),
    *MOVES,
    key("slash", "search", "search", "Look for some text in the files that are not folded"),
    key("n", "find(1)", "next match", "Go to the next line that holds it"),
    key("N", "find(-1)", "previous match", "Go to the previous line that holds it"),
]


class ReviewReading(Searchable):
    NO_MATCH = "No line in an unfolded file holds “{}”"

    def __init__(self) -> None:
        super().__init__()
        view = self.pane.view
        self.walk = Walk(self.pane, self.pane.sender)
        self.work: Work | None = None
        """What is on screen."""
        self.surprised_at: float | None = None
        """When the screen last turned to other work with no key pressed."""
        self.diff = DiffView(self._introduce, self._title)
        self._reader = WorkReader(self.pane, self, self.catch_up)
        self._loaded: tuple[str | None, Diff | None] = (None, None)
        self._is_whole = False
        self._header = Canvas(
            lambda width, _: review_text.review_header(view, self.walk, width >= WIDE, width), id="header"
        )
        self._tasks = Canvas(lambda *size: review_text.task_list(self.walk, *size), id="tasks")
        self._key_bar = KeyBar(self.hints)

    def compose(self) -> ComposeResult:
        yield self._header
        yield Horizontal(self._tasks, self.diff, id="body")
        yield self._key_bar

    def on_mount(self) -> None:
        self.walk.move_on()
        self.pane.watch_issue(None)
        self.catch_up()

    def on_resize(self) -> None:
        self.catch_up()

    def on_screen_resume(self) -> None:
        self.pane.wake()

    @property
    def issue(self) -> Issue | None:
        return self.pane.view.batch.issues.get(self.walk.current or "")

    @property
    def unseen(self) -> str:
        """What is cut from the diff on screen, apart from lock files and the like, which nobody reads."""
        diff = self._loaded[1]
        if diff is None:
            return ""
        for_tools = set(self._for_tools(diff))
        return diff.unseen(file for file in diff.files if file not in for_tools)

    def _for_tools(self, diff: Diff) -> list[FileDiff]:
        flagged = " ".join(flag.text for flag in self.issue.branch.flags) if self.issue else ""
        return [file for file in diff.files if file.made_by_tool and file.path not in flagged]

    def catch_up(self) -> None:
        if self.issue is None and self.walk.ahead():
            self.walk.move_on()
            self.surprised_at = self.pane.client.now()
        issue = self.issue
        self._reader.want([issue, *self.walk.ahead()[:READ_AHEAD]] if issue else [])
        found = issue and self._reader.get(issue)
        work = found if isinstance(found, Work) else None
        if work and self.work and work.head != self.work.head and self._loaded[0] == self.walk.current:
            self.surprised_at = self.pane.client.now()
            self.pane.say(f"{self.pane.view.batch.name_of(self.walk.current or '')} has changed; this is its new work")
        if work or self._loaded[0] != self.walk.current:
            self.work = work
        self._load()
        self.diff.notes = {note.place: note.text for note in issue.feedback.unsent} if issue else {}
        self._tasks.display = self.app.size.width >= WIDE and issue is not None
        for canvas in (self._header, self._tasks, self.diff, self._key_bar):
            canvas.redraw()

    def _load(self) -> None:
        work = self.work
        diff = (work.whole if self._is_whole else work.since_notes or work.whole) if work else None
        if self._loaded[0] == self.walk.current and self._loaded[1] is diff:
            return
        self._loaded = (self.walk.current, diff)
        self.diff.load(diff.files if diff else [], self._for_tools(diff) if diff else [])

    def _title(self) -> Line:
        return (
            subject_title(self.pane.view, self.walk.current)
            if self.issue
            else line("Nothing is left to review", "bold")
        )

    def _introduce(self, width: int) -> list[Line]:
        view, issue, diff = self.pane.view, self.issue, self._loaded[1]
        if issue is None:
            return review_text.ending(view, self.walk, width)
        rows = review_text.introduction(view, self.walk, issue, width)
        if isinstance(why := self._reader.get(issue), str):
            rows += wrap(f"! Its diff could not be read: {why}. Tab and back tries again.", width, "red")
        if diff is None or self.work is None:
            return rows if isinstance(why, str) else [*rows, line("Reading the diff…", "dim")]
        is_since = diff is self.work.since_notes
        title = counted(len(diff.files), "file")
        if is_since:
            title += " changed since your notes" if issue.feedback.sent else " changed since you approved it"
        added, removed = sum(file.added for file in diff.files), sum(file.removed for file in diff.files)
        size = joined([line(f"+{added}", "green"), line(f"-{removed}", "red")], " ")
        unseen = diff.unseen(diff.files)
        cut = wrap(f"{unseen}; `paneward diff {issue.id}` prints it all", width, "bold yellow") if unseen else []
        return [*rows, rule(line(title, "bold yellow" if is_since else "bold"), size, width), *cut]

    def turned(self) -> None:
        """The person has gone to another task."""
        self._is_whole = False
        self._reader.forget_failures()
        self.catch_up()

    def action_step(self, step: int) -> None:
        self.walk.step(step)
        self.turned()

    def action_move(self, rows: int) -> None:
        self.diff.move(rows)

    def action_page(self, pages: int) -> None:
        self.diff.turn(pages)

    def action_file(self, step: int) -> None:
        if not self.diff.seek(lambda row: row.kind is Kind.TITLE, step):
            self.pane.say(f"There is no {'later' if step > 0 else 'earlier'} file")

    def action_hunk(self, step: int) -> None:
        if not self.diff.seek(lambda row: row.sign == "@", step):
            self.pane.say(f"There is no {'later' if step > 0 else 'earlier'} hunk")

    def action_fold(self) -> None:
        if self.diff.row:
            self.diff.fold()
        else:
            self.action_file(1)

    def action_whole(self) -> None:
        if self.work and self.work.since_notes:
            self._is_whole = not self._is_whole
            self.catch_up()
        else:
            self.pane.say("This is all of its work: you have not seen an earlier version")

    def go_to_match(self, text: str, step: int) -> bool:
        sought = text.casefold()
        return self.diff.seek(lambda row: sought in row.text.casefold(), step, wraps=True)
