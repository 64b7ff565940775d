"""What a person can ask for. The pane and the CLI send the same commands."""

from paneward.core.model.feedback import Note
from paneward.core.model.record import Record


class Request(Record, frozen=True, tag_field="do", tag=True):
    pass


class Targeted(Request, frozen=True, kw_only=True):
    subject: str
    """An issue's id, or `pr-40`."""
    alert_id: str | None = None
    """The alert that this answers. If that alert has gone, the answer is dropped."""
    kill: bool = False
    """The person confirmed that a pane without paneward's tag may be killed."""


class Retry(Targeted, frozen=True):
    agent: str | None = None
    model: str | None = None
    seen: str | None = None
    """The head of finished work that a person has read, and wants a new session to try again."""


class MoveUp(Targeted, frozen=True):
    """Have an issue that has not started go before the others."""


class Skip(Targeted, frozen=True):
    pass


class Done(Targeted, frozen=True):
    pass


class Reply(Targeted, frozen=True, kw_only=True):
    text: str
    seen: str | None = None
    """The head that the text is about, if it comes from a review. The unsent notes then go with it."""


class Annotate(Targeted, frozen=True, kw_only=True):
    """Keep a note to be sent later. One with no text removes the note at its place."""

    note: Note


class Approve(Targeted, frozen=True, kw_only=True):
    """Have it merged as soon as it can be, however long that takes."""

    seen: str


class Merge(Targeted, frozen=True):
    """Approve it if it can be merged now, and wait for the result."""

    seen: str | None = None
    """The head that the person looked at. Any other is not merged."""


class Reject(Targeted, frozen=True):
    reason: str = ""


class MergeMany(Request, frozen=True):
    subjects: tuple[str, ...] = ()
    """With none: all finished work that is not flagged."""


class Dismiss(Targeted, frozen=True):
    pass


class Inspect(Targeted, frozen=True):
    """Go to the agent's pane. The answer says how to get back."""


class Add(Request, frozen=True):
    words: tuple[str, ...] = ()
    """Issues as on the command line, or task ids."""
    text: str = ""
    """Free text to make a new task of."""


class Reload(Request, frozen=True):
    """Take paneward.toml as it is, whoever changed it."""


class LookAfterPulls(Request, frozen=True):
    """Look after these pull requests too."""

    numbers: tuple[int, ...]
    chosen: bool = True
    """A person named them, so they are acted on whoever owns them."""


class Pause(Request, frozen=True):
    pass


class Resume(Request, frozen=True):
    pass


class SetParallel(Request, frozen=True):
    parallel: int


class Stop(Request, frozen=True):
    kill: bool = False


IssueCommand = Retry | MoveUp | Skip | Done | Reply | Annotate | Approve | Merge | Reject | Dismiss | Inspect
Command = IssueCommand | MergeMany | Add | LookAfterPulls | Reload | Pause | Resume | SetParallel | Stop


class Answer(Record, frozen=True):
    ok: bool
    text: str
    bad_input: bool = False
    """It could not even be tried."""
