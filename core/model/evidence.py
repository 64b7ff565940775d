"""What the checks showed."""

from paneward.core.model.record import Record


class Evidence(Record, frozen=True):
    """The checks that one tree passed. It says nothing about any other tree, or any other command."""

    checks: tuple[str, ...] = ()
    """None at all means unchecked."""
    tree: str | None = None
    """Recorded before the checks began. None where there is no worktree."""
    at: float | None = None
    commit: str | None = None
    """A commit that has this tree, once there is one."""
    merged_head: str | None = None
    """If the tree is that of a merge with the base: the branch's commit that went into it."""
    commands: tuple[str, ...] = ()
    """`verify.commands` as they were."""

    def covers(self, commands: tuple[str, ...]) -> bool:
        return bool(self.checks) and set(commands) <= set(self.commands)


class CheckHistory(Record, frozen=True):
    failures: int = 0
    failed_tree: str | None = None
    failed_check: str = ""
    """These two are of the last failure."""
    flaky: tuple[str, ...] = ()
    """Commands that both failed and passed on one tree."""

    def with_flaky(self, command: str) -> "CheckHistory":
        return self.but(flaky=tuple(dict.fromkeys((*self.flaky, command))))
