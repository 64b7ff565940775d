"""A GitHub for tests: an HTTP server on loopback that executes GraphQL, backed by a real bare repository."""

from tests.fakes.github.server import FakeGitHub
from tests.fakes.github.state import Check, Comment, Issue, Pull, Review, Step, Thread

__all__ = ["Check", "Comment", "FakeGitHub", "Issue", "Pull", "Review", "Step", "Thread"]
