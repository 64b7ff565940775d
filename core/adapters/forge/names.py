"""Reviewers and milestones, as people name them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from paneward.core.model.errors import RefusedError, UserError
from paneward.core.model.forge import ForgeProfile, PullFacts
from paneward.core.model.text import one_line


async def ask_each_reviewer(
    forge: ForgeProfile, pull: PullFacts, logins: Sequence[str], ask: Callable[[str], Awaitable[object]]
) -> None:
    """Ask each by itself, since a forge refuses a whole list for one bad name. Raises at the end, naming those."""
    names = [login.removeprefix("@") for login in logins if forge.reviewer_key(login) != pull.author.lower()]
    if logins and not names:
        raise RefusedError(f"{pull.author} wrote #{pull.number} and cannot review it; add someone to prs.reviewers")
    refused = []
    for name in names:
        try:
            await ask(name)
        except RefusedError as error:
            refused.append(f"{name} was not asked for a review: {str(error).rstrip('.')}")
    if refused:
        raise RefusedError(f"{'; '.join(refused)}; check prs.reviewers")


def milestone_number(slug: str, titles: Mapping[int, str], wanted: str) -> int:
    matches = [number for number, title in titles.items() if title.casefold() == wanted.casefold()]
    if matches := matches or [number for number in titles if str(number) == wanted]:
        return matches[0]
    known = f"choose one of {one_line(', '.join(titles.values()), 200)}" if titles else "leave --milestone out"
    raise UserError(f'{slug} has no milestone "{one_line(wanted, 80)}"; {known}')
