"""Which repository and which API, found without the network."""

import re
from collections.abc import Mapping

from paneward.core.adapters.forge.remotes import SLUG, by_preference, host_and_path, is_ssh, resolve_ssh_alias
from paneward.core.adapters.github.hosts import api_host, gh_host, is_hosted, is_known
from paneward.core.model.errors import NoForgeError, UserError
from paneward.core.model.record import Record
from paneward.core.model.text import one_line, redact

_HOST = re.compile(r"\w[\w.-]*(?::\d+)?", re.ASCII)
# A mirror on one of these is no fork, and no Enterprise server.
_OTHER_FORGE = re.compile(r"gitlab|bitbucket|codeberg|gitea|gitee|forgejo|\bsr\.ht$|\bazure\.com$|visualstudio\.com$")


class Address(Record, frozen=True):
    api_url: str
    slug: str
    host: str
    """Whose token the API is sent."""


def parse_remote(url: str) -> tuple[str, str] | None:
    """The host and owner/name of a remote, or None if it cannot be a GitHub repository."""
    host, slug = host_and_path(url) or ("", "")
    if not (_HOST.fullmatch(host) and SLUG.fullmatch(slug)) or _OTHER_FORGE.search(host):
        return None
    return ("github.com" if host.endswith(".github.com") else host), slug


def locate(remotes: Mapping[str, str], env: Mapping[str, str], slug: str = "") -> Address:
    """Find the API and the repository. `slug` is the one that a batch has settled on already, if any."""
    names = by_preference(remotes)
    named = env.get("GH_REPO", "").strip()
    host, named_slug = _parse_gh_repo(named) if named else ("", "")
    host, remote_slug = (host, "") if host else _best_remote([remotes[name] for name in names], env)
    if not (slug := slug or named_slug or remote_slug):
        cause = f"no git remote ({', '.join(names)}) is on GitHub" if names else "this repo has no git remote"
        raise NoForgeError(f"{cause}; add one, set GH_REPO=OWNER/NAME, or run task files with --tasks DIR")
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
            real = _real_host(host, env) if is_ssh(url) else host
            if real != host and is_known(real, env):
                return real, slug
            if not _OTHER_FORGE.search(real):
                unknown.append((real, slug))
    return unknown[0] if unknown else ("", "")


def _real_host(alias: str, env: Mapping[str, str]) -> str:
    host = resolve_ssh_alias(alias, env)
    # github.com-work can be no host, and may be an alias in a config that only git's own ssh command reads.
    return "github.com" if re.fullmatch(r".*\.github\.com|github\.com[-_][\w-]+", host) else host


def _parse_gh_repo(value: str) -> tuple[str, str]:
    if remote := parse_remote(value):
        return remote
    if match := re.fullmatch(rf"(?:({_HOST.pattern})/)?({SLUG.pattern})", value.removesuffix(".git"), re.ASCII):
        return (match[1] or "").lower(), match[2]
    raise UserError(f'GH_REPO is "{one_line(redact(value), 80)}"; write OWNER/NAME or HOST/OWNER/NAME')
