"""Which of paneward's own variables an agent gets."""

import re
from collections.abc import Mapping

from paneward.core.adapters.agents.profiles import built_in
from paneward.core.adapters.system import processes


def inherited(env: Mapping[str, str]) -> dict[str, str]:
    """All but those of paneward's own terminal, and of an agent that paneward was started from."""
    dropped = ["TMUX", "TMUX_PANE", "COLUMNS", "LINES", processes.MARK, "PANEWARD_MODEL"]
    for nesting in filter(None, (program.nesting for program in built_in().values())):
        dropped.append(nesting.never)
        if any(re.fullmatch(nesting.marks, name) for name in env):
            dropped.append(nesting.inside)
    pattern = re.compile("|".join(dropped))
    return {name: value for name, value in env.items() if not pattern.fullmatch(name)}
