"""Changes to what the checks are."""

import re
from collections import Counter
from collections.abc import Sequence

from paneward.core.model.flag import FileChange, Flag, FlagKind, flag_naming
from paneward.core.rules.flags.cases import is_shell_assertion
from paneward.core.rules.flags.check_commands import Checks, is_shell_script, is_test_script
from paneward.core.rules.flags.check_config import is_reconfigured, significant_lines
from paneward.core.rules.flags.protection import protected

_CONTROL_FLOW = re.compile(
    r"\b(?:exit|return)\b(?! [1-9])|\bset \+|\b(?:trap|alias|exec|export|source|if|while|function)\b|\(\)|<<"
    r"|(?:\|\||;)\s*(?:true|:)|^\s*(?:[A-Z_]+=|\. )"
)
"""Shell that can change what the lines around it do."""


def changed_checks(changes: Sequence[FileChange], old: Checks, new: Checks, protect: Sequence[str]) -> list[Flag]:
    entries = [label for label in old.entries | new.entries if old.entries.get(label) != new.entries.get(label)]
    paths = {change.path for change in changes}
    scripts = [
        path
        for path in old.scripts | new.scripts
        # One that is only no longer run, or newly run, is named through the script or target that runs it.
        if (path in paths or (path in old.scripts and path in new.scripts))
        and _is_altered(path, old.scripts.get(path), new.scripts.get(path))
    ]
    words = old.words | new.words
    configs = [each.path for each in changes if is_reconfigured(each, words)]
    found = {
        "checks changed": entries + scripts + configs,
        "protected files changed": protected([change.path for change in changes], protect),
    }
    return [flag_naming(FlagKind.CHECKS, what, names) for what, names in found.items() if names]


def _is_altered(path: str, old: str | None, new: str | None) -> bool:
    """Whether a script's change may weaken the checks. One that is itself a test may be edited as any test may."""
    if new is None:
        return True
    if old is None:
        return not is_test_script(path, new)
    before, after = significant_lines(old), significant_lines(new)
    if before == after:
        return False
    if not is_test_script(path, old):
        return True
    if not is_shell_script(path, old):
        return _runner_calls(before) != _runner_calls(after)
    # In a shell script any line may be a check, and without `set -e` the last one decides alone.
    lost, gained = Counter(before) - Counter(after), Counter(after) - Counter(before)
    hides_last = not re.search(r"(?m)^(?:set|#!\S+) -\w*e", new) and not is_shell_assertion("".join(after[-1:]))
    return (
        any(not is_shell_assertion(line.strip()) for line in lost)
        or any(_CONTROL_FLOW.search(line) for line in gained)
        or (hides_last and before[-1:] != after[-1:])
    )


def _runner_calls(lines: list[str]) -> list[str]:
    """The lines by which a test file runs itself."""
    return [line for line in lines if re.search(r"\bmain\(|__main__|\bexit\(", line)]
