"""Finding the repository, the API and the token."""

import os
import shutil

import pytest

from paneward.core.adapters.forge import remotes
from paneward.core.adapters.github.hosts import find_token, token_warnings
from paneward.core.adapters.github.locate import Address, locate, parse_remote
from paneward.core.model.errors import UserError

API = "https://api.github.com"
ORIGIN = {"origin": "git@github.com:me/shop.git"}
SSH_CONFIG = """
Host work github.com-corp
  HostName git.example
Host personal
  HostName ssh.github.com
Host lab
  HostName gitlab.com
Host logged-in.example
  HostName jump.example
"""


@pytest.fixture
def tools(tmp_path):
    """The real ssh with a config of its own, and a gh that is logged in to one server and hands back any variable."""
    (tmp_path / "config").write_text(SSH_CONFIG)
    stand_in = """awk -v name="$3" '/^Host /{on=index($0" ", " "name" ")} on&&/HostName/{print "hostname", $2}'"""
    ssh = shutil.which("ssh")
    script = f'exec {ssh} -F {tmp_path}/config "$@"' if ssh else f"{stand_in} {tmp_path}/config"
    (tmp_path / "ssh").write_text(f'#!/bin/sh\n[ "$1" = -G ] || exit 9\n{script}\n')
    (tmp_path / "ssh").chmod(0o755)
    return with_gh(tmp_path, '[ "$4" = logged-in.example ] && echo login || echo "$GH_ENTERPRISE_TOKEN$GITHUB_TOKEN"')


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://github.com/acme/shop", "github.com"),
        ("https://GitHub.com/acme/shop.git/", "github.com"),
        ("https://me:secret@www.github.com:443/acme/shop.git", "github.com"),
        ("git@github.com:acme/shop.git", "github.com"),
        ("github.com:/acme/shop", "github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github.com"),
        ("git@github-work:acme/shop.git", "github-work"),
        ("https://elsewhere.example\\.ghe.com/acme/shop", None),
        ("git@-F:acme/shop", None),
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
        (
            ORIGIN,
            {"GITHUB_API_URL": "https://git.example/api/v3"},
            ("https://git.example/api/v3", "me/shop", "git.example"),
        ),
        ({}, {"GH_REPO": "x/y", "GH_HOST": "Git.Example"}, ("https://git.example/api/v3", "x/y", "git.example")),
        ({"upstream": "https://kernel.example/a/b", **ORIGIN}, {}, (API, "me/shop", "github.com")),
        ({"origin": "personal:x/y"}, {}, (API, "x/y", "github.com")),
        ({"origin": "git@github.com-home:x/y"}, {}, (API, "x/y", "github.com")),
        ({"origin": "ssh://git@work/x/y"}, {}, ("https://git.example/api/v3", "x/y", "git.example")),
        ({"origin": "git@github.com-corp:x/y"}, {}, ("https://git.example/api/v3", "x/y", "git.example")),
        ({"origin": "logged-in.example:x/y"}, {}, ("https://logged-in.example/api/v3", "x/y", "logged-in.example")),
    ],
)
def test_locate(tools, remotes, env, address):
    assert locate(remotes, tools | env) == Address(*address)


def test_a_batchs_repository_stays_on_the_named_host(tools):
    address = locate(ORIGIN, tools | {"GH_REPO": "git.example/fork/y"}, "x/y")
    assert (address.host, address.slug) == ("git.example", "x/y")


@pytest.mark.parametrize(
    ("remotes", "env", "message"),
    [
        ({}, {}, "has no git remote.*--tasks DIR"),
        ({"origin": "/srv/shop.git"}, {}, r"no git remote \(origin\) is on GitHub.*--tasks DIR"),
        ({"origin": "lab:x/y"}, {}, r"no git remote \(origin\) is on GitHub"),
        ({}, {"GH_REPO": "x/y", "GH_HOST": "a b"}, 'GH_HOST is "a b"'),
        (ORIGIN, {"GH_REPO": "shop"}, 'GH_REPO is "shop"; write OWNER/NAME'),
        (ORIGIN, {"GITHUB_API_URL": "api.github.com"}, "GITHUB_API_URL is"),
        (ORIGIN, {"GITHUB_API_URL": "https://host:port"}, "GITHUB_API_URL is"),
    ],
)
def test_locate_refuses(tools, remotes, env, message):
    with pytest.raises(UserError, match=message):
        locate(remotes, tools | env)


def with_gh(folder, script):
    (folder / "gh").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "gh").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.defpath}"}


@pytest.mark.parametrize(
    ("env", "token"),
    [
        ({"GH_TOKEN": " first\n", "GITHUB_TOKEN": "second"}, "first"),
        ({"GH_TOKEN": " ", "GITHUB_TOKEN": "second"}, "second"),
        ({}, "token-for-github.com"),
    ],
)
def test_find_token(tmp_path, env, token):
    assert find_token("github.com", with_gh(tmp_path, 'echo "$2-for-$4"') | env)[0] == token


HOSTED = {"GH_TOKEN": "hosted", "GITHUB_TOKEN": "hosted"}
OWN = {"GH_ENTERPRISE_TOKEN": "own"}


@pytest.mark.parametrize(
    ("url", "env", "token"),
    [
        ("https://github.com/x/y", OWN, "hosted"),
        ("acme@acme.ghe.com:x/y", OWN, "hosted"),
        ("personal:x/y", {}, "hosted"),
        ("https://git.example/x/y", {}, None),
        ("git@intranet:x/y", {}, None),
        ("work:x/y", {}, None),
        ("https://github.com.git.example/x/y", {}, None),
        ("https://notghe.com/x/y", {}, None),
        ("https://git.example/x/y", {"GH_REPO": "a/b"}, None),
        ("https://git.example/x/y", OWN | {"GH_HOST": "other.example"}, None),
        ("https://git.example/x/y", OWN, "own"),
        ("work:x/y", {"GITHUB_ENTERPRISE_TOKEN": "own"}, "own"),
        ("https://logged-in.example/x/y", {}, "login"),
        ("https://logged-in.example/x/y", {"GH_HOST": "logged-in.example"}, "login"),
        ("https://git.example/x/y", {"GH_HOST": "git.example"}, "hosted"),
        ("https://git.example/x/y", OWN | {"GH_HOST": "git.example"}, "own"),
        ("https://git.example/x/y", {"GITHUB_API_URL": "https://git.example/api/v3"}, "hosted"),
    ],
)
def test_which_token_a_remote_gets(tools, url, env, token):
    env = tools | HOSTED | env
    host = locate({"origin": url}, env).host
    if token:
        assert find_token(host, env)[0] == token
    else:
        with pytest.raises(UserError, match=f"sent no token.*--hostname {host}.*GH_HOST={host}.*GH_ENTERPRISE_TOKEN"):
            find_token(host, env)


@pytest.mark.parametrize(
    ("host", "env", "is_warned"),
    [
        ("git.example", {"GH_HOST": "git.example"}, True),
        ("git.example", OWN | {"GH_HOST": "git.example"}, False),
        ("logged-in.example", {"GH_HOST": "logged-in.example"}, False),
        ("acme.ghe.com", {"GH_HOST": "acme.ghe.com"}, False),
        ("git.example", {"GITHUB_API_URL": "https://git.example/api/v3"}, False),
    ],
)
def test_a_token_for_github_com_goes_to_gh_host_only_with_a_warning(tools, host, env, is_warned):
    env = tools | HOSTED | env
    assert bool(token_warnings(host, find_token(host, env)[1], env)) == is_warned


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
    monkeypatch.setattr(remotes, "TIMEOUT", 0.1)
    with pytest.raises(UserError, match="did not answer"):
        find_token("github.com", with_gh(tmp_path, "exec sleep 60"))
