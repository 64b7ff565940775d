"""What it means when the old tests meet the new code, and the new tests the old."""

from paneward.core.model.examination import SplitWork, Tested
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.outcomes import Verdict
from paneward.core.model.text import first_few, joined, one_line
from paneward.core.rules.examining import failures


def tested(split: SplitWork, on_old_code: Verdict | None) -> Tested:
    """`on_old_code` is of the base's code with the task's tests; None if there is no code to leave out."""
    if on_old_code is None:
        return Tested.NO_CODE
    if on_old_code.problem:
        return Tested.YES if on_old_code.has_run else Tested.UNKNOWN
    return Tested.UNKNOWN if split.has_inline_tests else Tested.NO


def old_tests_flag(split: SplitWork, failure: Verdict) -> Flag:
    """The old tests have failed twice. If they could not run, nothing shows that the edits to them are harmless."""
    files = first_few([one_line(name, 120) for name in split.edited_tests], 3)
    if failure.has_run:
        text = joined([f"it changed {files}, and the old tests fail on its code", failures.gist(failure.output)], ": ")
    else:
        text = f"it changed {files}, and the old tests could not be run: {failure.problem}"
    output = f"With the old tests put back, {failure.problem}:\n{failures.excerpt(failure.output, 25)}"
    return Flag(FlagKind.OLD_TESTS, text, joined([split.edited_lines, output], "\n\n"))
