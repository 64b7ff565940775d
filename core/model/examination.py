"""What the steps after the checks found out about whether the work is done."""

from enum import StrEnum

from paneward.core.model.flag import Flag
from paneward.core.model.record import Record


class Tested(StrEnum):
    """Whether the task's tests fail without its change. It is a label, and no proof."""

    YES = "yes"
    NO = "no"
    NO_CODE = "no_code"
    UNKNOWN = "unknown"


class Comparison(Record, frozen=True):
    """What the old tests say of one head's code, and its own tests of the old code."""

    head: str
    tested: Tested
    flag: Flag | None = None
    """Set if the old tests fail, or could not be run."""
    flaky: str = ""
    """A command that failed on the old tests, and then passed on them."""


class MixedTree(Record, frozen=True):
    """One side's code with the other side's tests."""

    tree: str
    parent: str
    """The commit whose code it has."""


class SplitWork(Record, frozen=True):
    """A task's own work, taken apart into its tests and its code."""

    old_tests: MixedTree | None = None
    """The new code with the base's tests. None unless a test file was changed or deleted."""
    new_tests: MixedTree | None = None
    """The base's code with the new tests. None unless code was changed."""
    edited_tests: tuple[str, ...] = ()
    edited_lines: str = ""
    has_inline_tests: bool = False
    """A changed source file holds tests of its own, which no path can part from its code."""


class ReviewVerdict(StrEnum):
    DONE = "done"
    NOT_DONE = "not_done"


class AgentReview(Record, frozen=True):
    """What a reviewing agent said of one head."""

    head: str
    verdict: ReviewVerdict | None
    """None: it ended without one, and `text` says how."""
    text: str = ""
    rounds: int = 0
    """How often findings have gone back to the author."""

    @property
    def is_done(self) -> bool:
        return self.verdict is ReviewVerdict.DONE
