"""What the adapter sends, and what the fake accepts, against GitHub's published schema."""

import json
import os
from pathlib import Path

import graphql
import pytest

from paneward.core.adapters.github.document import Ask, compose
from paneward.core.adapters.github.mutations import Mutation
from paneward.core.adapters.github.queries import Query
from tests.fakes.github.execution import schema

FAKE = schema()


@pytest.fixture(scope="module")
def real():
    path = Path(os.environ["PANEWARD_REAL_TOOLS"], "node_modules/@octokit/graphql-schema/schema.json")
    introspection = json.loads(path.read_text())
    return graphql.build_client_schema(introspection.get("data", introspection), assume_valid=True)


def errors(real, text):
    return [error.message for error in graphql.validate(real, graphql.parse(text))]


# The client sends only what compose makes of these two enums.
@pytest.mark.parametrize("operation", [*Query, *Mutation], ids=lambda operation: operation.name)
def test_operation_is_valid_with_and_without_its_optional_fields(real, operation):
    asks = [Ask(operation, {})]
    optional = compose(asks).optional
    for lacking in [(), optional, *([field] for field in optional)]:
        assert errors(real, compose(asks, lacking).text) == []


def test_queries_are_valid_in_one_request(real):
    assert errors(real, compose([Ask(query, {}) for query in [*Query, *Query]]).text) == []


def test_a_wrong_field_is_noticed(real):
    assert errors(real, compose([Ask(Query.PULL, {})]).text.replace("isDraft", "draft"))


def outline(schema_, type_):
    """One line for each thing that a type declares."""
    lines = {type(type_).__name__}
    lines |= {f"value {name}" for name in getattr(type_, "values", ())}
    lines |= {f"implements {interface.name}" for interface in getattr(type_, "interfaces", ())}
    if graphql.is_abstract_type(type_):
        lines |= {f"may be {member.name}" for member in schema_.get_possible_types(type_)}
    for name, field in getattr(type_, "fields", {}).items():
        lines.add(f"{name}: {field.type}")
        lines |= {f"{name}({arg}: {value.type})" for arg, value in getattr(field, "args", {}).items()}
    return lines


@pytest.mark.parametrize("name", [name for name in FAKE.type_map if not name.startswith("__")])
def test_type_of_the_fake_is_part_of_the_real_one(real, name):
    assert outline(FAKE, FAKE.type_map[name]) - outline(real, real.type_map[name]) == set()
