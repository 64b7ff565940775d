"""Finding the repository, the API and the token."""

import os

import pytest

from paneward.core.adapters.github import locate as module
from paneward.core.adapters.github.locate import Address, find_token, locate, parse_remote
from paneward.core.model.errors import UserError

API = "https://api.github.com"
ORIGIN = {"origin": "git@github.com:me/shop.git"}


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://github.com/acme/shop", "github.com"),
        ("https://GitHub.com/acme/shop.git/", "github.com"),
        ("https://me:secret@www.github.com:443/acme/shop.git", "github.com"),
        ("git@github.com:acme/shop.git", "github.com"),
        ("github.com:/acme/shop", "github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github.com"),
        ("git@github-work:acme/shop.git", "github.com"),
        ("git@github.com-work:acme/shop.git", "github.com"),
        ("ssh://git@github.company.example:2222/acme/shop", "github.company.example"),
        ("https://git.example:8443/acme/shop", "git.example:8443"),
        ("https://intranet/acme/shop", "intranet"),
        ("git@gitlab.com:acme/shop.git", None),
        ("https://github.com/acme", None),
        ("https://github.com:port/acme/shop", None),
        ("/srv/acme/shop.git", None),
        ("acme/shop", None),
        ("../a:acme/shop", None),
        ("file:///acme/shop", None),
        ("", None),
    ],
)
def test_parse_remote(url, host):
    assert parse_remote(url) == (host and (host, "acme/shop"))


@pytest.mark.parametrize(
    ("remotes", "env", "address"),
    [
        (ORIGIN, {"GH_REPO": ""}, (API, "me/shop", "github.com")),
        ({**ORIGIN, "upstream": "https://github.com/acme/shop"}, {}, (API, "acme/shop", "github.com")),
        ({"backup": "https://github.com/x/y", **ORIGIN}, {}, (API, "me/shop", "github.com")),
        ({"origin": "/srv/shop.git", "hub": "https://github.com/x/y"}, {}, (API, "x/y", "github.com")),
        ({}, {"GH_REPO": "x/y"}, (API, "x/y", "github.com")),
        (ORIGIN, {"GH_REPO": "git.example/x/y"}, ("https://git.example/api/v3", "x/y", "git.example")),
        ({"origin": "git@git.example:a/b"}, {"GH_REPO": "x/y"}, ("https://git.example/api/v3", "x/y", "git.example")),
        ({"origin": "acme@acme.ghe.com:x/y"}, {}, ("https://api.acme.ghe.com", "x/y", "acme.ghe.com")),
        ({}, {"GH_REPO": "x/y", "GITHUB_API_URL": "http://127.0.0.1:9/"}, ("http://127.0.0.1:9", "x/y", "127.0.0.1")),
    ],
)
def test_locate(remotes, env, address):
    assert locate(remotes, env) == Address(*address)


@pytest.mark.parametrize(
    ("remotes", "env", "message"),
    [
        ({}, {}, "has no git remote.*--tasks DIR"),
        ({"origin": "/srv/shop.git"}, {}, r"no git remote \(origin\) is on GitHub.*--tasks DIR"),
        (ORIGIN, {"GH_REPO": "shop"}, 'GH_REPO is "shop"; write OWNER/NAME'),
        (ORIGIN, {"GITHUB_API_URL": "api.github.com"}, "GITHUB_API_URL is"),
        (ORIGIN, {"GITHUB_API_URL": "https://host:port"}, "GITHUB_API_URL is"),
    ],
)
def test_locate_refuses(remotes, env, message):
    with pytest.raises(UserError, match=message):
        locate(remotes, env)


def with_gh(folder, script):
    (folder / "gh").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "gh").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.defpath}"}


@pytest.mark.parametrize(
    ("env", "token"),
    [
        ({"GH_TOKEN": " first\n", "GITHUB_TOKEN": "second"}, "first"),
        ({"GH_TOKEN": " ", "GITHUB_TOKEN": "second"}, "second"),
        ({}, "token-for-git.example"),
    ],
)
def test_find_token(tmp_path, env, token):
    assert find_token("git.example", with_gh(tmp_path, 'echo "$2-for-$4"') | env) == token


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "no GitHub token.*gh auth login"),
        ("echo not logged in; exit 1", "no GitHub token"),
        ("echo two words", "holds spaces"),
    ],
)
def test_no_token(tmp_path, script, message):
    with pytest.raises(UserError, match=message):
        find_token("github.com", with_gh(tmp_path, script) if script else {"PATH": str(tmp_path)})


def test_gh_that_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "GH_TIMEOUT", 0.1)
    with pytest.raises(UserError, match="did not answer"):
        find_token("github.com", with_gh(tmp_path, "exec sleep 60"))
