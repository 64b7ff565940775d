"""One-shot use cases, such as planning a batch, doctor and clean."""
