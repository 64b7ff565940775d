"""Executing GraphQL against the fake, with errors in GitHub's form."""

import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING

import graphql

from tests.fakes.github.mutations import Mutations
from tests.fakes.github.queries import query_root
from tests.fakes.github.state import ApiError

if TYPE_CHECKING:
    from tests.fakes.github.server import FakeGitHub

SDL = (Path(__file__).parent / "schema.graphql").read_text()
_PERMISSIONS = {"statusCheckRollup": "Checks", "workflowRun": "Actions"}


@functools.cache
def schema(without: frozenset[str] = frozenset()) -> graphql.GraphQLSchema:
    lines = [line for line in SDL.splitlines() if re.match(r" *(\w*)", line)[1] not in without]
    return graphql.build_schema("\n".join(lines))


@functools.lru_cache(maxsize=256)
def prepare(query: str, without: frozenset[str]) -> tuple[graphql.DocumentNode, list[dict]]:
    document = graphql.parse(query, no_location=True)
    return document, [_invalid(error.message) for error in graphql.validate(schema(without), document)]


def execute(site: "FakeGitHub", query: str, variables: dict) -> dict:
    without = frozenset(site.missing_fields)
    document, errors = prepare(query, without)
    if errors:
        return {"errors": errors}
    if field := next((field for field in site.unscoped_fields if field in query), None):
        message = f"Your token has not been granted the required scopes. The '{field}' field requires ['read:org']."
        return {"errors": [{"type": "INSUFFICIENT_SCOPES", "message": message}]}

    def resolve(source, info, **args):
        if info.field_name in site.forbidden_fields:
            raise ApiError("Resource not accessible by integration", "FORBIDDEN")
        if _PERMISSIONS.get(info.field_name) in site.denied:
            raise ApiError("Resource not accessible by personal access token", "FORBIDDEN")
        if info.parent_type.name != "Mutation":
            return graphql.default_field_resolver(source, info, **args)
        site.mutations.append(info.field_name)
        if refusal := site.refusals.get(info.field_name):
            raise ApiError(refusal)
        return getattr(Mutations(site), info.field_name)(**args["input"]) or {}

    site.sync()
    result = graphql.execute_sync(
        schema(without), document, query_root(site), variable_values=variables, field_resolver=resolve
    )
    reply = {"data": result.data}
    if result.errors:
        reply["errors"] = [_failed(error) for error in result.errors]
    return reply


def _invalid(message: str) -> dict:
    if match := re.match(r"Cannot query field '(\w+)' on type '(\w+)'", message):
        extensions = {"code": "undefinedField", "typeName": match[2], "fieldName": match[1]}
        return {"message": f"Field '{match[1]}' doesn't exist on type '{match[2]}'", "extensions": extensions}
    return {"message": message}


def _failed(error: graphql.GraphQLError) -> dict:
    cause = error.original_error
    if error.path and not isinstance(cause, ApiError):
        raise error
    entry = {"message": error.message, "path": error.path, "type": getattr(cause, "kind", None)}
    return {key: value for key, value in entry.items() if value}
