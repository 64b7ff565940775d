"""Which hosts may be called, and with which token. As in gh, a git remote alone earns a host no token."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from paneward.core.adapters.forge.remotes import checked_token, output_of
from paneward.core.model.errors import NoForgeError, UserError
from paneward.core.model.text import one_line, redact

_HOSTED_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
TOKEN_VARIABLES = (*_HOSTED_TOKENS, *_ENTERPRISE_TOKENS)
_GH = "gh auth token"


def is_hosted(host: str) -> bool:
    """Whether GitHub itself runs it."""
    return host == "github.com" or host.endswith(".ghe.com")


def is_known(host: str, env: Mapping[str, str]) -> bool:
    """Whether it is GitHub's, or the user has named it or logged in to it."""
    return is_hosted(host) or host in (api_host(env), gh_host(env)) or bool(_ask_gh(host, env))


def gh_host(env: Mapping[str, str]) -> str:
    value = env.get("GH_HOST", "").strip()
    host = value.lower().removeprefix("https://").rstrip("/")
    if not re.fullmatch(r"([\w.-]+(:\d+)?)?", host, re.ASCII):
        raise UserError(f'GH_HOST is "{one_line(redact(value), 80)}"; write a host name such as github.example.com')
    return host


def api_host(env: Mapping[str, str]) -> str:
    if not (url := env.get("GITHUB_API_URL", "").strip()):
        return ""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname.removeprefix("api.")
    except ValueError:
        pass
    raise UserError(f'GITHUB_API_URL is "{one_line(redact(url), 80)}"; write a URL such as https://HOST/api/v3')


def find_token(host: str, env: Mapping[str, str]) -> tuple[str, str]:
    """The token, and where it is from."""
    for source in _token_sources(host, env):
        if token := _ask_gh(host, env) if source == _GH else env.get(source, "").strip():
            return checked_token(token, source), source
    if is_hosted(host):
        raise UserError(f"no GitHub token for {host}; run gh auth login or set GH_TOKEN, or use --tasks DIR")
    log_in = f"run gh auth login --hostname {host}"
    if host in (api_host(env), gh_host(env)):
        raise UserError(f"no GitHub token for {host}; {log_in} or set GH_ENTERPRISE_TOKEN, or use --tasks DIR")
    raise NoForgeError(
        f"{host} is not known to be GitHub, so it is sent no token; if it is GitHub Enterprise, {log_in}, or set "
        f"GH_HOST={host} and GH_ENTERPRISE_TOKEN; if not, set GH_REPO=github.com/OWNER/NAME or use --tasks DIR"
    )


def token_warnings(host: str, source: str, env: Mapping[str, str]) -> list[str]:
    if source in _HOSTED_TOKENS and host == gh_host(env) and not is_hosted(host):
        return [
            f"{source} is sent to {host}, the server of GH_HOST, though gh keeps it for github.com; "
            f"set GH_ENTERPRISE_TOKEN, or run gh auth login --hostname {host}"
        ]
    return []


def _token_sources(host: str, env: Mapping[str, str]) -> tuple[str, ...]:
    if is_hosted(host):
        return (*_HOSTED_TOKENS, _GH)
    if host == api_host(env):  # Actions on an Enterprise server gives GITHUB_API_URL and GITHUB_TOKEN.
        return (*_ENTERPRISE_TOKENS, *_HOSTED_TOKENS, _GH)
    if host == gh_host(env):
        return (*_ENTERPRISE_TOKENS, _GH, *_HOSTED_TOKENS)
    # Once a server is named, the Enterprise token is that server's.
    names_another = any(named and not is_hosted(named) for named in (api_host(env), gh_host(env)))
    return (_GH,) if names_another else (*_ENTERPRISE_TOKENS, _GH)


def _ask_gh(host: str, env: Mapping[str, str]) -> str:
    """The token of a login. gh is not shown the variables, which it would hand back for any host."""
    without_tokens = {name: value for name, value in env.items() if name not in TOKEN_VARIABLES}
    return output_of(["gh", "auth", "token", "--hostname", host], without_tokens, "unlock your keyring or set a token")
