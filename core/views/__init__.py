"""Read-only summaries of a batch."""
