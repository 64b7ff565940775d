"""Which repository, which API and which token, found without the network."""

import re
import subprocess
import tempfile
from collections.abc import Mapping
from urllib.parse import urlsplit

from paneward.core.model.errors import UserError
from paneward.core.model.record import Record
from paneward.core.model.text import keep_secret, one_line, redact

GH_TIMEOUT = 10.0

_SLUG = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)
_SCP = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]+):(?!//)(?P<path>.+)")
# Any unknown host is taken for GitHub Enterprise and is sent the token. These must not be.
_OTHER_FORGE = re.compile(r"gitlab|bitbucket|codeberg|gitea|gitee|forgejo|\bsr\.ht$|\bazure\.com$|visualstudio\.com$")


class Address(Record, frozen=True):
    api_url: str
    slug: str
    host: str


def parse_remote(url: str) -> tuple[str, str] | None:
    """The host and owner/name of a remote, or None if it cannot be a GitHub repository."""
    url = url.strip()
    if scp := _SCP.fullmatch(url):
        host, path, ssh = scp["host"].lower(), scp["path"], True
    else:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            return None
        ssh = "ssh" in parts.scheme
        if not parts.hostname or not (ssh or parts.scheme in ("https", "http", "git")):
            return None
        host, path = parts.hostname, parts.path
        if parts.scheme == "https" and port not in (None, 443):
            host = f"{host}:{port}"
    slug = path.strip("/").removesuffix(".git")
    if not _SLUG.fullmatch(slug) or _OTHER_FORGE.search(host):
        return None
    is_alias = ssh and ("." not in host or host.startswith(("github.com-", "github.com_")))
    return ("github.com" if is_alias or host.endswith(".github.com") else host), slug


def locate(remotes: Mapping[str, str], env: Mapping[str, str]) -> Address:
    names = sorted(remotes, key=lambda name: (name != "upstream", name != "origin", name))
    host, slug = next(filter(None, (parse_remote(remotes[name]) for name in names)), ("", ""))
    if named := env.get("GH_REPO", "").strip():
        named_host, slug = _parse_gh_repo(named)
        host = named_host or host
    if not slug:
        cause = f"no git remote ({', '.join(names)}) is on GitHub" if names else "this repo has no git remote"
        raise UserError(f"{cause}; add one, set GH_REPO=OWNER/NAME, or run task files with --tasks DIR")
    if api_url := env.get("GITHUB_API_URL", "").strip().rstrip("/"):
        api_host = _host_of_api(api_url)
        return Address(api_url.removesuffix("/graphql"), slug, host or api_host)
    host = host or "github.com"
    hosted = host == "github.com" or host.endswith(".ghe.com")
    return Address(f"https://api.{host}" if hosted else f"https://{host}/api/v3", slug, host)


def find_token(host: str, env: Mapping[str, str]) -> str:
    source = next((name for name in ("GH_TOKEN", "GITHUB_TOKEN") if env.get(name, "").strip()), None)
    token = env[source].strip() if source else _ask_gh(host, env)
    if not token:
        raise UserError(f"no GitHub token for {host}; run gh auth login or set GH_TOKEN, or use --tasks DIR")
    keep_secret(token)
    if not re.fullmatch(r"[!-~]+", token):
        raise UserError(f"the token from {source or 'gh auth token'} holds spaces or odd characters; copy it again")
    return token


def _parse_gh_repo(value: str) -> tuple[str, str]:
    if remote := parse_remote(value):
        return remote
    if match := re.fullmatch(rf"(?:([\w.:-]+)/)?({_SLUG.pattern})", value.removesuffix(".git"), re.ASCII):
        return (match[1] or "").lower(), match[2]
    raise UserError(f'GH_REPO is "{one_line(redact(value), 80)}"; write OWNER/NAME or HOST/OWNER/NAME')


def _host_of_api(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname.removeprefix("api.")
    except ValueError:
        pass
    raise UserError(f'GITHUB_API_URL is "{one_line(redact(url), 80)}"; write a URL such as https://HOST/api/v3')


def _ask_gh(host: str, env: Mapping[str, str]) -> str:
    # With a pipe, a keyring program that outlives gh would keep us waiting past the time limit.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                ["gh", "auth", "token", "--hostname", host],
                env=dict(env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=GH_TIMEOUT,
                check=True,
            )
        except subprocess.TimeoutExpired:
            cause = f"gh auth token did not answer in {GH_TIMEOUT:g} s"
            raise UserError(f"{cause}; unlock your keyring or set GH_TOKEN") from None
        except (OSError, subprocess.CalledProcessError):
            return ""
        output.seek(0)
        return output.read().decode(errors="replace").strip()
