"""The rules for one issue, from its launch to its verdict."""
