"""What tokens would cost at API prices."""

from paneward.core.model.usage import Usage


def priced(usage: Usage, model: str) -> Usage:
    """With its cost, if the model is a known one. It blocks, and the first call imports for 0.3 s."""
    import genai_prices

    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    counts = genai_prices.Usage(
        input_tokens=(usage.input_tokens or 0) + read + written,
        output_tokens=usage.output_tokens or 0,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    try:
        return usage.but(cost_usd=float(genai_prices.calc_price(counts, model).total_price))
    except (LookupError, ValueError):
        return usage
