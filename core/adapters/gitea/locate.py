"""Which repository, found without the network. Only the server of GITEA_URL is ever sent GITEA_TOKEN."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from paneward.core.adapters.forge.remotes import SLUG, by_preference, host_and_path, is_ssh, resolve_ssh_alias
from paneward.core.model.errors import NoForgeError
from paneward.core.model.text import one_line, redact


def server_url(env: Mapping[str, str]) -> str:
    url = env.get("GITEA_URL", "").strip().rstrip("/").removesuffix("/api/v1")
    if not url:
        raise NoForgeError("for Gitea or Forgejo, set GITEA_URL and GITEA_TOKEN")
    if not (url.startswith(("http://", "https://")) and host_and_path(url)) or "@" in url:
        raise NoForgeError(f'GITEA_URL is "{one_line(redact(url), 80)}"; write a URL such as https://git.example.com')
    return url


def _slug_of(remote_url: str) -> str | None:
    """A server may be in a folder of its host, which comes before owner/name."""
    _, path = host_and_path(remote_url) or ("", "")
    slug = "/".join(path.split("/")[-2:])
    return slug if SLUG.fullmatch(slug) else None


def remotes_on(url: str, remotes: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """owner/name of each remote on the server's host, the best first. Ports are not compared: SSH has its own."""
    server, found = urlsplit(url).hostname, {}
    for name in by_preference(remotes):
        host = (host_and_path(remotes[name]) or ("", ""))[0].partition(":")[0]
        slug = _slug_of(remotes[name])
        if slug and (host == server or (is_ssh(remotes[name]) and resolve_ssh_alias(host, env) == server)):
            found[name] = slug
    if not found:
        raise NoForgeError(f"no git remote is on {server}, the host of GITEA_URL")
    return found
