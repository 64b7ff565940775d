"""Which repository and which API, found without the network."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from paneward.core.adapters.github.hosts import api_host, find_token, gh_host, is_hosted, is_known, resolve_ssh_alias
from paneward.core.model.errors import UserError
from paneward.core.model.record import Record
from paneward.core.model.text import one_line, redact

__all__ = ["Address", "find_token", "locate", "parse_remote"]

_HOST = re.compile(r"\w[\w.-]*(?::\d+)?", re.ASCII)
_SLUG = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)
_SCP = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]+):(?!//)(?P<path>.+)")
# A mirror on one of these is no fork, and no Enterprise server.
_OTHER_FORGE = re.compile(r"gitlab|bitbucket|codeberg|gitea|gitee|forgejo|\bsr\.ht$|\bazure\.com$|visualstudio\.com$")


class Address(Record, frozen=True):
    api_url: str
    slug: str
    host: str
    """Whose token the API is sent."""


def parse_remote(url: str) -> tuple[str, str] | None:
    """The host and owner/name of a remote, or None if it cannot be a GitHub repository."""
    url = url.strip()
    if scp := _SCP.fullmatch(url):
        host, path = scp["host"].lower(), scp["path"]
    else:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            return None
        if not parts.hostname or not (_is_ssh(url) or parts.scheme in ("https", "http", "git")):
            return None
        host, path = parts.hostname, parts.path
        if parts.scheme == "https" and port not in (None, 443):
            host = f"{host}:{port}"
    slug = path.strip("/").removesuffix(".git")
    if not (_HOST.fullmatch(host) and _SLUG.fullmatch(slug)) or _OTHER_FORGE.search(host):
        return None
    return ("github.com" if host.endswith(".github.com") else host), slug


def locate(remotes: Mapping[str, str], env: Mapping[str, str], slug: str = "") -> Address:
    """Find the API and the repository. `slug` is the one that a batch has settled on already, if any."""
    names = sorted(remotes, key=lambda name: (name != "upstream", name != "origin", name))
    named = env.get("GH_REPO", "").strip()
    host, named_slug = _parse_gh_repo(named) if named else ("", "")
    host, remote_slug = (host, "") if host else _best_remote([remotes[name] for name in names], env)
    if not (slug := slug or named_slug or remote_slug):
        cause = f"no git remote ({', '.join(names)}) is on GitHub" if names else "this repo has no git remote"
        raise UserError(f"{cause}; add one, set GH_REPO=OWNER/NAME, or run task files with --tasks DIR")
    if named_host := api_host(env):
        return Address(env["GITHUB_API_URL"].strip().rstrip("/").removesuffix("/graphql"), slug, named_host)
    host = host or gh_host(env) or "github.com"
    return Address(f"https://api.{host}" if is_hosted(host) else f"https://{host}/api/v3", slug, host)


def _best_remote(urls: list[str], env: Mapping[str, str]) -> tuple[str, str]:
    """The first on a host that is known to be GitHub, or else the first that may be."""
    unknown = []
    for url in urls:
        if remote := parse_remote(url):
            host, slug = remote
            if is_known(host, env):
                return remote
            real = _real_host(host, env) if _is_ssh(url) else host
            if real != host and is_known(real, env):
                return real, slug
            if not _OTHER_FORGE.search(real):
                unknown.append((real, slug))
    return unknown[0] if unknown else ("", "")


def _real_host(alias: str, env: Mapping[str, str]) -> str:
    host = resolve_ssh_alias(alias, env)
    # github.com-work can be no host, and may be an alias in a config that only git's own ssh command reads.
    return "github.com" if re.fullmatch(r".*\.github\.com|github\.com[-_][\w-]+", host) else host


def _is_ssh(url: str) -> bool:
    return bool(_SCP.fullmatch(url.strip())) or "ssh" in url.partition("://")[0]


def _parse_gh_repo(value: str) -> tuple[str, str]:
    if remote := parse_remote(value):
        return remote
    if match := re.fullmatch(rf"(?:({_HOST.pattern})/)?({_SLUG.pattern})", value.removesuffix(".git"), re.ASCII):
        return (match[1] or "").lower(), match[2]
    raise UserError(f'GH_REPO is "{one_line(redact(value), 80)}"; write OWNER/NAME or HOST/OWNER/NAME')
