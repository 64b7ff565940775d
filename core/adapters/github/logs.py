"""The log of the step that failed in an Actions job."""

import math
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from paneward.core.adapters.forge.texts import seconds
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.replies import Json
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.text import plain, redact

LINES = 80
DEADLINE = 20.0

_STAMPED = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[.\d]*Z ?(.*)")


async def failing_step_log(client: Client, slug: str, job_id: int) -> str:
    """The end of the step's log, or "" if it has expired or cannot be read: the fix is still worth asking for."""
    path = f"/repos/{slug}/actions/jobs/{job_id}"
    try:
        steps = (await client.get(path)).get("steps") or ()
        step: Json = next((step for step in steps if step["conclusion"] in ("failure", "timed_out", "cancelled")), {})
        ended = seconds(step["completed_at"]) if step.get("completed_at") else math.inf
        url = await client.download_url(f"{path}/logs")
        lines = await in_thread(partial(_last_lines, _download(url), ended), "GitHub log")
    except (RefusedError, UnavailableError):
        return ""
    heading = [f"Step: {step['name']}"] if step else []
    return redact(plain("\n".join(heading + lines))) if lines else ""


def _download(url: str) -> Iterator[str]:
    """Stream a log's lines. The address is signed and on another host, so this request has no token."""
    import requests

    give_up_at = time.monotonic() + DEADLINE
    try:
        with requests.get(url, stream=True, timeout=DEADLINE / 2) as reply:
            reply.raise_for_status()
            reply.encoding = "utf-8-sig"
            for line in reply.iter_lines(chunk_size=1 << 16, decode_unicode=True):
                if time.monotonic() > give_up_at:
                    raise TimeoutError
                yield line[:500]
    except (OSError, ValueError):
        raise UnavailableError("the log could not be downloaded") from None


def _last_lines(log: Iterable[str], ended: float) -> list[str]:
    """The step's lines up to its last error. Times are in whole seconds, so headings tell the steps apart."""
    recent: deque[str] = deque(maxlen=LINES)
    to_error: list[str] = []
    for line in log:
        stamped = _STAMPED.match(line)
        if stamped and seconds(f"{stamped[1]}Z") > ended:
            break
        text = stamped[2] if stamped else line
        if text.startswith("##[group]Run "):
            recent.clear()
        if text.strip() and text != "##[endgroup]":
            recent.append(text.removeprefix("##[group]"))
        if text.startswith("##[error]"):
            to_error = list(recent)
    return to_error or list(recent)
