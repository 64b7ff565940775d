"""What tokens would cost at API prices."""

import contextlib
import re
from collections.abc import Iterator

from paneward.core.model.usage import Usage


def priced(usage: Usage, model: str, *, cached_for_an_hour: int = 0) -> Usage:
    """Add the cost, if the model or an earlier version of it is known. The first call blocks for 0.3 s."""
    import genai_prices

    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    counts = genai_prices.Usage(
        input_tokens=(usage.input_tokens or 0) + read + written,
        output_tokens=usage.output_tokens or 0,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=cached_for_an_hour,
    )
    for name in (model, *_earlier_versions(model)):
        with contextlib.suppress(LookupError, ValueError):
            return usage.but(cost_usd=float(genai_prices.calc_price(counts, name).total_price))
    return usage


def _earlier_versions(model: str) -> Iterator[str]:
    """Names of the model's earlier versions. It is often newer than the prices, and then no budget would hold it."""
    found = re.fullmatch(r"((?:[a-z]+-)+)(\d)(?:[-.](\d))?((?:-[a-z]+)*)(?:-\d{8})?(?:\[\w+\])?", model)
    if found:
        family, version, suffix = found[1], int(found[2] + (found[3] or "0")), found[4]
        for major, minor in (divmod(each, 10) for each in range(version, max(version - 20, 0), -1)):
            for number in (f"{major}.{minor}", f"{major}-{minor}") if minor else (major,):
                yield f"{family}{number}{suffix}"
