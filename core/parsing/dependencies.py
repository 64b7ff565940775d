"""The grammar of dependencies in a Markdown body, for issues and task files alike.

    line       = statement...                 a new one begins with each sentence that opens with a phrase
    statement  = [lead] item (mark item)...   the lead is that phrase, or the heading or label above the line
    item       = [name] description
    mark       = a comma, an aside, a phrase, a turn such as "blocks", or the end of a sentence

A name is sure if it is a reference, such as #3 or a URL, or a task's exact name that stands alone. It is loose if it
needs its context to mean a task, as 03, "Story 2.1" and a title do. Loose names count only among task files.
"""

import re
from collections.abc import Callable, Container, Iterator
from enum import Enum, auto

from paneward.core.model.record import Record
from paneward.core.parsing import markdown
from paneward.core.parsing.markdown import Block, ParseLimit, TextLine
from paneward.core.parsing.task_names import slug


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_HINT = _pattern(r"dep|block|requi|needs")
"""Text without one of these declares nothing, and is not parsed."""

# Leads
_NOUNS = r"dependenc(?:y|ies)|deps|pre-?requisites?|blockers?"
_VERBS = r"depends?[ _-](?:up)?on|dependent on|blocked[ _-](?:by|on)|requires"
_TITLE = _pattern(rf"[\W\d]*(?:{_NOUNS}|{_VERBS}|depends)(?:\s*(?:/|&|and)\s*(?:{_NOUNS}|{_VERBS}))?(?: \(.*\))?\W*")
_PHRASE = _pattern(rf"\b(?:(?:{_VERBS})\b\s*:?|(?:{_NOUNS}|depends|needs)\s*:)\s*")

# What stands before a phrase
_OPENS_SENTENCE = _pattern(r"(?:^[\W_]*|[.|·]\s+)(?:(?:this|it)\s+(?:(?:task|story|ticket|issue)\s+)?(?:is\s+)?)?$")
_NEGATED = _pattern(r"(?:\b(?:not|no|no longer|never|nothing|used to|previously|was)|n['’]t)(?:\s+\w+){0,2}\s*$")
_OF_ANOTHER = _pattern(r"#\d+\s+(?:is\s+|which\s+)?$")  # In "#4 depends on #3", it is #4 that depends.

# Names
_REFERENCE = _pattern(
    r"https?://[^/\s]+/(?P<url_repo>[\w.-]+/[\w.-]+)/(?:issues|pull)/(?P<url_number>[0-9]{1,9})\b[\w/#?=&-]*"
    r"|(?<![\w/&#])(?:(?P<repo>[\w.-]{1,100}/[\w.-]{1,100})#|#|GH-)(?P<number>[0-9]{1,9})(?!\w)"
)
_FILLER = _pattern(r"(?:\s|\b(?:also|both|the|on|issues?|prs?|tasks?|pull requests?)\b(?![-_]))*")
_LONE_WORD = _pattern(r"\w(?:[\w./-]*\w)?(?=\s*(?:$|[;:(–—]|\.(?!\w)|,(?!\d{3}\b)|- |and\b))")
_ID = r"#?(?:[a-z]{1,12}[-_]?)?[0-9]{1,9}(?:[.-][0-9]{1,3}[a-z]?)*"
_LOOSE_NAME = _pattern(
    r"[^\w#./(,;&+|·]*+(?:[xv]\]\s)?(?P<noun>(?:tasks?|stor(?:y|ies)|issues?|tickets?)\s+)?"
    rf"(?P<name>[^\s\](),;&+]+\.md\b|{_ID}(?:-[a-z][\w-]*)?(?![\w/%]|\.\w))\]*"
)
_STARTS_LIST = _pattern(rf"{_REFERENCE.pattern}|\d+(?:$|[,:])|\S+\.md\b")

# A plan's own steps
_STEP_HEADING = _pattern(r"\W*task\s+#?(\d+(?:\.\d+)*)\b")
_STEP_BOX = _pattern(r"(?:\[.\]\s+\W{0,2}|\*\*)task\s+#?(\d+(?:\.\d+)*)\W{0,3}[:.(–—-]")
_STEP_NUMBER = _pattern(r"#?(\d+(?:\.\d+)*)")
_STEP_LIST = _pattern(rf"\btasks?\s+{_STEP_NUMBER.pattern}(?:(?:\s*[,&+–-]\s*|,? and ){_STEP_NUMBER.pattern}){{0,50}}")

# Marks
_NONE = _pattern(r"\W*(?:none|nothing|n/?a|no dependenc\w+)\b")
_WAITS_ON_THIS = _pattern(r" (?:depends? on|(?:is )?blocked by|needs?|requires?) this\b")
_ABOUT_OTHERS = _pattern(rf"^\W*no\b|{_WAITS_ON_THIS.pattern}")
_TURN = _pattern(
    r"\b(?:(?:un)?block(?:s|ing)|(?:required|needed|followed) by|related|relates|see(?: also)?|part of|"
    r"(?:parent|epic|notes?|references)(?=\W*$|\W*#)|dependents|follow-?up|enables|independent of|not|no longer)\b|"
    rf"n['’]t\b|#\d+{_WAITS_ON_THIS.pattern}|\bcolou?rs?(?=\W+#\d{{6}})"
)
"""What follows is not waited on."""
_MARK = _pattern(
    rf"(?P<aside>\([^()]*\))|(?P<phrase>{_PHRASE.pattern})|(?P<turn>{_TURN.pattern})|(?P<comma>[&+]|,(?!\d{{3}}\b)|\band\b)"
    r"|(?P<stop>(?<!\d)\.\s+(?=(?-i:[A-Z]))|\s[|·]\s)|(?P<pause>\.\s+|;)|$"
)
_SPACE_AS_COMMA = _pattern(
    rf"(?P<comma>(?={_FILLER.pattern}(?:{_REFERENCE.pattern}))|(?<=\d) (?=\d+(?: \d|\.?$|\.\s)))"
)
_STEPS_PER_ITEM = 5
_LONGEST_DESCRIPTION = 60
"""Characters between two sure names. After more, the sentence has moved on from its list."""


class MentionKind(Enum):
    BLOCKER = auto()
    """A sure name, or a loose one after "Blocked by" or "Depends on"."""
    LISTED = auto()
    """A loose name under "Dependencies", where libraries and services stand too."""
    PROSE = auto()
    """Words after "Blocked by:" that name no task."""


class Mention(Record, frozen=True):
    name: str
    kind: MentionKind = MentionKind.BLOCKER


class Names(Record, frozen=True):
    """What the names in a body can mean."""

    repo: str = ""
    """A reference into this repository is just a number."""
    exact: Container[str] = ()
    title_of: Callable[[str], str | None] | None = None
    """Gives the title of the task that a loose name means. Without it, only sure names count."""

    def title(self, name: str) -> str | None:
        return self.title_of(name) if self.title_of else None

    def could_be(self, text: str) -> bool:
        """Whether a code span or a link's target may be a name, unlike `src/cli.ts` or `react`."""
        if text in self.exact or _REFERENCE.match(text):
            return True
        return bool(self.title_of and (re.fullmatch(rf"(?i).+\.md|{_ID}", text) or self.title(text) is not None))

    def id_of(self, reference: re.Match[str]) -> str:
        where = reference["url_repo"] or reference["repo"]
        number = str(int(reference["url_number"] or reference["number"]))
        return number if where is None or where.lower() == self.repo.lower() else f"{where}#{number}"


def mentions(body: str, names: Names) -> list[Mention]:
    """All that the body says it waits on, in the order written."""
    found: list[Mention] = []
    budget = ParseLimit()
    lines = [(line, title) for line, title in _lines(body, names, budget) if title or _PHRASE.search(line.text)]
    steps = (
        _own_steps(body, {line.block.number for line, title in lines if title}) if lines and names.title_of else set()
    )
    for whole, title in lines:
        line = _without_steps(whole.text, steps)
        openers = [each for each in _PHRASE.finditer(line) if _OPENS_SENTENCE.search(_before(line, each.start()))]
        ends = [*(each.start() for each in openers), len(line)]
        lead = _Lead(title, is_label=True) if title and title != line else None
        found += _StatementReader(line[: ends[0]], lead, names, in_section=bool(title)).read(budget)
        for phrase, end in zip(openers, ends[1:], strict=True):
            lead = _Lead(phrase[0], is_label=":" in phrase[0])
            found += _StatementReader(line[phrase.end() : end], lead, names, in_section=bool(title)).read(budget)
    return list(dict.fromkeys(found))


def declared(body: str, repo: str = "", names: Container[str] = ()) -> list[str]:
    """The sure names alone: ids such as "3" and "owner/name#3", and any of the tasks' exact `names`."""
    return [mention.name for mention in mentions(body, Names(repo, names))]


def _own_steps(body: str, listings: set[int]) -> set[str]:
    """The numbers of the tasks that the body itself sets out, outside the blocks that list its dependencies."""
    blocks = (block for block in markdown.blocks(body) if block.number not in listings)
    starts = (block for block in blocks if block.depth == 0 or block.source.startswith("["))
    return {found[1] for each in starts if (found := (_STEP_HEADING if each.heading else _STEP_BOX).match(each.source))}


def _without_steps(line: str, steps: set[str]) -> str:
    def rest(listing: re.Match[str]) -> str:
        numbers = _STEP_NUMBER.findall(listing[0])
        others = [number for number in numbers if number not in steps]
        return listing[0] if others == numbers else ", ".join(f"Task {number}" for number in others)

    return _STEP_LIST.sub(rest, line)


def _before(text: str, position: int) -> str:
    """Enough of the text before a phrase to judge it. The "a" keeps a cut from looking like the start of a line."""
    return text[:position] if position < 40 else "a" + text[position - 40 : position]


def _lines(body: str, names: Names, budget: ParseLimit) -> Iterator[tuple[TextLine, str]]:
    """Each line that may declare something, with the title of the list of dependencies that it stands in, or ""."""
    headings: list[tuple[int, str]] = []
    label: tuple[TextLine, str] | None = None
    for block in markdown.blocks(body) if _HINT.search(body) else ():
        if block.heading:
            headings = [(level, title) for level, title in headings if level < block.heading]
        if not (label or (headings and headings[-1][1]) or _HINT.search(block.source)):
            continue
        for line in markdown.lines(body, block, names.could_be, budget):
            title = line.text if len(line.text) < 200 and _TITLE.fullmatch(line.text) else ""
            turns_away = _TURN.match(line.text.lstrip("*_ ")) and not _REFERENCE.search(line.text)
            above = headings[-1][1] if headings else ""
            if block.heading:
                headings.append((block.heading, above := title or ("" if turns_away else above)))
            if block.heading or (label and not _belongs_to(label[0].block, line)):
                label = None
            if not block.heading and (title or turns_away):
                label = line, title
            yield line, label[1] if label else above


def _belongs_to(label: Block, line: TextLine) -> bool:
    """Whether the line is in the label's own paragraph, in its list, or in a next paragraph of references."""
    is_next = line.block.number == label.number + 1 and label.depth == 0 and _STARTS_LIST.match(line.text) is not None
    return line.block.number == label.number or line.block.depth > label.depth or is_next


class _Lead(Record, frozen=True):
    words: str
    is_label: bool
    """It is a heading or has a colon, and so is no part of a sentence."""

    @property
    def kind(self) -> MentionKind:
        return MentionKind.BLOCKER if re.search(r"(?i)block|depends", self.words) else MentionKind.LISTED

    @property
    def is_firm(self) -> bool:
        """Whether all that follows is meant as a blocker, as after "Blocked by:"."""
        return self.is_label and self.kind is MentionKind.BLOCKER


class _StatementReader:
    """Reads items and marks from left to right. In a section on dependencies, a reference counts anywhere."""

    def __init__(self, text: str, lead: _Lead | None, names: Names, *, in_section: bool) -> None:
        self.text = re.sub(r"^\[[ xX]\]", "", text).strip()
        self.names = names
        says_none = _NONE.match(self.text) is not None
        self.in_section = in_section and not says_none
        self.has_turned = False
        self.room: int | None = 0 if lead and not says_none else None
        """Characters of description that may come before the next sure name. None while no list is open."""
        self.lead = lead if names.title_of and not (says_none or _ABOUT_OTHERS.search(self.text)) else None
        """None once loose names have stopped counting."""
        self.is_first = True
        self.has_noun = False
        """In "Tasks 2, 4", the noun covers both."""

    def read(self, budget: ParseLimit) -> list[Mention]:
        lead, whole = self.lead, self.text.rstrip(".")
        if lead and (lead.kind is MentionKind.BLOCKER or whole.endswith(".md")) and self.names.title(whole) is not None:
            return [Mention(whole, MentionKind.BLOCKER if whole in self.names.exact else lead.kind)]
        found: list[Mention] = []
        position, prose = 0, ""
        while position < len(self.text):
            budget.spend(_STEPS_PER_ITEM)
            mark = self._read_item(position, found)
            if self.lead:
                is_kept = mark.lastgroup in ("comma", "phrase", "pause")
                prose += self.text[position : mark.end() if is_kept else mark.start()]
            if mark.lastgroup == "aside":
                counts = self.in_section and not (self.has_turned or _TURN.search(mark[0]))
                found += _StatementReader(mark[0][1:-1], None, self.names, in_section=counts).read(budget)
            self._pass(mark)
            position = mark.end()
        is_blocked = lead and lead.is_label and "block" in lead.words.lower()
        if is_blocked and not found and re.search(r"\w", prose) and not re.search(r"#\d", prose):
            return [Mention(prose.strip(" ."), MentionKind.PROSE)]
        return found

    def _read_item(self, start: int, found: list[Mention]) -> re.Match[str]:
        """Add what the item at `start` names to `found`, and return the mark that ends it."""
        sure, after_sure = self._sure_name(start)
        loose = _LOOSE_NAME.match(self.text, start) if self.lead else None
        end = max(after_sure, loose.end() if loose else start)
        mark = (end > start and _SPACE_AS_COMMA.match(self.text, end)) or _MARK.search(self.text, end)
        assert mark  # The end of the text is one.
        item = self.text[start : mark.start()]
        if _FILLER.fullmatch(item):
            return mark
        guess = self._loose_name(item, loose, self.text[end : mark.start()].strip())
        if sure:
            found.append(Mention(sure))
        elif guess:
            found.append(guess)
        if self.in_section and not self.has_turned:
            references = _REFERENCE.finditer(self.text, after_sure, mark.start())
            found += (Mention(self.names.id_of(each)) for each in references)
        self._spend_room(self.text[after_sure : mark.start()], is_after_name=bool(sure))
        self.is_first = False
        return mark

    def _sure_name(self, start: int) -> tuple[str | None, int]:
        """The sure name that the item begins with and where it ends, or None and `start`."""
        if self.room is not None and (filler := _FILLER.match(self.text, start)):
            if reference := _REFERENCE.match(self.text, filler.end()):
                if not _WAITS_ON_THIS.match(self.text, reference.end()):
                    return self.names.id_of(reference), reference.end()
            elif (word := _LONE_WORD.match(self.text, filler.end())) and word[0] in self.names.exact:
                return word[0], word.end()
        return None, start

    def _spend_room(self, description: str, *, is_after_name: bool) -> None:
        room = _LONGEST_DESCRIPTION if is_after_name else self.room
        if room is None or len(description) > room or "#" in description:
            self.room = None
        else:
            self.room = room - len(description)

    def _loose_name(self, item: str, loose: re.Match[str] | None, description: str) -> Mention | None:
        """What the item loosely names, if anything.

        A bare number counts if it stands alone after a firm lead, or has a noun before it or its title after it.
        """
        if (lead := self.lead) is None:
            return None
        if loose is None:
            if self.is_first and not lead.is_firm:
                self.lead = None
            words = item.strip(" .")
            return Mention(words) if lead.is_firm and self.names.title(words) is not None else None
        name, is_alone = loose["name"], not description[:1].isalnum()
        title = self.names.title(name)
        self.has_noun = bool(loose["noun"]) or (self.has_noun and is_alone)
        has_title = title is not None and re.search(r"\w", description) and slug(description)[:12] in slug(title)
        is_bare_number = re.fullmatch(r"[1-9][\d.]*|0\.[\d.]*", name)
        is_unmistakable = name.endswith(".md") or name[0] in "#0" or re.match(r"[A-Za-z]+-\d", name)
        is_id = not is_bare_number and (title is not None or (lead.is_firm and is_unmistakable))
        counts = self.has_noun or has_title or is_id or (lead.is_firm and is_alone)
        return Mention(name, lead.kind) if counts else None

    def _pass(self, mark: re.Match[str]) -> None:
        """Open or close the list at a mark."""
        match mark.lastgroup:
            case "phrase":
                before = _before(self.text, mark.start())
                if _NEGATED.search(before) or _OF_ANOTHER.search(before):
                    self.room = None
                else:
                    self.room = self.room or 0
            case "turn":
                self.room, self.lead, self.has_turned = None, None, True
            case "stop" | "pause":
                self.room = 0 if self.in_section else None
                self.has_turned = False
                if mark.lastgroup == "stop":
                    self.lead = None
