"""Reading the addresses of git remotes, and the tokens for them."""

import re
import subprocess
import tempfile
from collections.abc import Mapping
from urllib.parse import urlsplit

from paneward.core.model.errors import UserError
from paneward.core.model.text import keep_secret

TIMEOUT = 10.0
SLUG = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)

_SCP = re.compile(r"(?:[^@/]+@)?(?P<host>[\w.-]+):(?!//)(?P<path>.+)")


def by_preference(remotes: Mapping[str, str]) -> list[str]:
    """Their names, with the one that most likely has the issues first."""
    return sorted(remotes, key=lambda name: (name != "upstream", name != "origin", name))


def host_and_path(url: str) -> tuple[str, str] | None:
    """None for a remote that is on no server. The host keeps an unusual HTTPS port, which the API has too."""
    url = url.strip()
    if scp := _SCP.fullmatch(url):
        host, path = scp["host"].lower(), scp["path"]
    else:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            return None
        if not parts.hostname or not (is_ssh(url) or parts.scheme in ("https", "http", "git")):
            return None
        host, path = parts.hostname, parts.path
        if parts.scheme == "https" and port not in (None, 443):
            host = f"{host}:{port}"
    return host, path.strip("/").removesuffix(".git")


def is_ssh(url: str) -> bool:
    return bool(_SCP.fullmatch(url.strip())) or "ssh" in url.partition("://")[0]


def resolve_ssh_alias(alias: str, env: Mapping[str, str]) -> str:
    """The host that the SSH config gives for a name. `ssh -G` makes no connection."""
    settings = output_of(["ssh", "-G", "--", alias], env, "check your SSH config")
    found = re.search(r"^hostname ([\w.-]+)$", settings, re.MULTILINE | re.ASCII)
    return found[1].lower() if found else alias


def checked_token(token: str, source: str) -> str:
    """The token, which is hidden in all that is shown or stored from now on."""
    keep_secret(token)
    if not re.fullmatch(r"[!-~]+", token):
        raise UserError(f"the token from {source} holds spaces or odd characters; copy it again")
    return token


def output_of(command: list[str], env: Mapping[str, str], if_it_hangs: str) -> str:
    """What a program prints, or "" if it fails or is missing."""
    # With a pipe, a keyring program that outlives gh would keep us waiting past the time limit.
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                command,
                env=dict(env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT,
                check=True,
            )
        except subprocess.TimeoutExpired:
            raise UserError(f"{' '.join(command)} did not answer in {TIMEOUT:g} s; {if_it_hangs}") from None
        except (OSError, subprocess.CalledProcessError):
            return ""
        output.seek(0)
        return output.read().decode(errors="replace").strip()
