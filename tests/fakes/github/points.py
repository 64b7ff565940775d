"""What a query costs, by the formula in GitHub's docs on rate limits."""

import graphql


def points(document: graphql.DocumentNode, variables: dict) -> int:
    """A connection takes one request for each parent that it could have. A hundred requests are a point."""
    fragments = {each.name.value: each for each in document.definitions if each.kind == "fragment_definition"}

    def values(node) -> dict:
        return {each.name.value: graphql.value_from_ast_untyped(each.value, variables) for each in node.arguments or ()}

    def requests(node, parents: int) -> int:
        if any(each.name.value == "include" and not values(each)["if"] for each in node.directives or ()):
            return 0
        if node.kind == "fragment_spread":
            node = fragments[node.name.value]
        arguments = values(node) if node.kind == "field" else {}
        size = arguments.get("first") or arguments.get("last")
        children = node.selection_set.selections if node.selection_set else ()
        return (parents if size else 0) + sum(requests(child, parents * (size or 1)) for child in children)

    return max(1, int(requests(document.definitions[0], 1) / 100 + 0.5))
