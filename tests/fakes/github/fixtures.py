"""Fixtures for tests of the adapter."""

import asyncio
import functools

import pytest

from paneward.core.adapters.github.gateway import GitHub
from paneward.core.adapters.github.locate import Address
from tests.fakes.github import FakeGitHub


class Blocking:
    """The adapter, with each coroutine run to its end on one loop."""

    def __init__(self, runner: asyncio.Runner, adapter: GitHub) -> None:
        self.run = runner.run
        self.adapter = adapter

    def __getattr__(self, name: str):
        member = getattr(self.adapter, name)
        return (lambda *args, **kwargs: self.run(member(*args, **kwargs))) if callable(member) else member

    def facts(self, number: int):
        return self.poll({}, [number]).pulls[number]


@pytest.fixture
def fake(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with FakeGitHub(tmp_path / "shop.git") as fake:
        fake.commit("main", "README.md", "shop\n")
        yield fake


@pytest.fixture
def connect(fake):
    def connect(runner, slug=fake.slug, token=fake.token, path="", timeout=10):
        return Blocking(runner, GitHub(Address(fake.url + path, slug, "github.com"), token, timeout))

    with asyncio.Runner() as runner:
        yield functools.partial(connect, runner)


@pytest.fixture
def hub(connect):
    return connect()
