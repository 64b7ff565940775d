"""From a profile to the command line of one launch."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.agents.profiles import Profile
from paneward.core.adapters.agents.sessions import LAST_SESSION, NO_SESSION
from paneward.core.model.assignment import Assignment
from paneward.core.model.errors import UserError
from paneward.core.rules.lifecycle.prompts import fill

LONGEST_ARGUMENT = 100_000
"""Linux refuses an argument of 128 KB."""


def resume_words(program: Profile, issue: Assignment) -> tuple[str, ...]:
    """The command that resumes the issue's session; empty if it cannot be resumed."""
    if issue.session.id in (None, NO_SESSION):
        return ()
    if issue.session.id == LAST_SESSION and program.resume_last:
        # In a shared folder, the last session may be another's.
        return program.resume_last if issue.checkout.path else ()
    return () if issue.session.id == LAST_SESSION and program.names_session else program.resume


def with_model(program: Profile, args: Sequence[str], model: str | None) -> list[str]:
    """agent.args, with `model` in place of any that they name: some programs refuse two."""
    if not model or not program.model_args:
        return list(args)
    options = program.model_options
    pairs = zip(("", *args), args, strict=False)
    kept = [word for before, word in pairs if before not in options and word.partition("=")[0] not in options]
    return [*kept, *expand(program.model_args, {"model": model})]


def model_words(words: Sequence[str], model: str | None) -> list[str]:
    """A custom command, made ready for its {model}. With no model, that goes, and the option before it too."""
    if model and model.startswith("-") and "{model}" in words:
        raise UserError(f'the model "{model}" would be read as an option of agent.command; name another')
    if model:
        return list(words)
    pairs = zip(words, (*words[1:], ""), strict=True)
    return [
        word
        for word, after in pairs
        if not (re.fullmatch(r"(?:[\w.-]+=)?\{model\}", word) or (after == "{model}" and word.startswith("-")))
    ]


def as_argument(prompt: str, prompt_file: Path) -> str:
    if len(prompt.encode()) > LONGEST_ARGUMENT:
        return f"Your instructions are in {prompt_file}. Read all of that file, and follow it."
    return f" {prompt}" if prompt.startswith("-") else prompt


def expand(words: Sequence[str], values: Mapping[str, str | list[str]]) -> list[str]:
    """Fill in the placeholders. One whose value is a list must be a whole word."""
    fields = {name: value for name, value in values.items() if isinstance(value, str)}
    lists = {f"{{{name}}}": value for name, value in values.items() if isinstance(value, list)}
    return [part for word in words for part in lists.get(word, [_filled(word, fields)])]


def _filled(word: str, fields: Mapping[str, str]) -> str:
    """Fill in a whole argument or an option's value. Inside a word for `sh -c`, an issue's text would be run."""
    return fill(word, fields) if re.fullmatch(r"(?:[\w.-]+=)?\{\w+\}", word) else word
