"""Joining queries into one GraphQL document. Values travel as variables only, never as text."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from paneward.core.adapters.github.mutations import Mutation
from paneward.core.adapters.github.queries import FRAGMENTS, Query

_VARIABLE = re.compile(r"\$(\w+)")
_SPREAD = re.compile(r"\.\.\.(\w+)")
_OPTIONAL = re.compile(r"^ *(\w+).*# optional$", re.MULTILINE)
_TYPES = {
    **dict.fromkeys(("owner", "name", "login", "slug", "label", "branch", "base", "title", "body"), "String!"),
    **dict.fromkeys(("number", "size"), "Int!"),
    **dict.fromkeys(("hasBranch", "draft"), "Boolean!"),
    **dict.fromkeys(("labelIds", "userIds", "teamIds"), "[ID!]!"),
    "id": "ID!",
    "after": "String",
    "head": "GitObjectID!",
    "method": "PullRequestMergeMethod!",
    "filter": "IssueFilters!",
}


class Ask(NamedTuple):
    operation: Query | Mutation
    values: Mapping[str, object]

    def but(self, **values: object) -> "Ask":
        return Ask(self.operation, {**self.values, **values})


class Document(NamedTuple):
    text: str
    variables: dict[str, object]
    optional: frozenset[str]
    """The fields in it that it can do without."""


def repo_query(query: Query, repo: str, **values: object) -> Ask:
    owner, _, name = repo.partition("/")
    return Ask(query, {"owner": owner, "name": name, **values})


def alias(index: int) -> str:
    return f"a{index}"


def compose(asks: Sequence[Ask], lacking: Collection[str] = ()) -> Document:
    def trimmed(text: str) -> str:
        return _OPTIONAL.sub(lambda line: "" if line[1] in lacking else line[0], text)

    fields, declared, variables = [], {}, {}
    for index, (operation, values) in enumerate(asks):
        text = trimmed(operation.value)
        for name in _VARIABLE.findall(text):
            declared[f"{name}{index}"] = _TYPES[name]
            variables[f"{name}{index}"] = values.get(name)
        fields.append(f"{alias(index)}: " + _VARIABLE.sub(rf"$\g<1>{index}", text))
    kind = "mutation" if isinstance(asks[0].operation, Mutation) else "query"
    signature = ", ".join(f"${name}: {type_}" for name, type_ in declared.items())
    text = "\n".join([f"{kind}({signature}) {{" if signature else f"{kind} {{", *fields, "}"])
    # GitHub refuses a document with a fragment that it does not use.
    added: set[str] = set()
    while missing := set(_SPREAD.findall(text)) - added:
        text += "".join(f"\nfragment {name} {trimmed(FRAGMENTS[name])}" for name in sorted(missing))
        added |= missing
    return Document(text, variables, frozenset(_OPTIONAL.findall(text)))
