"""The rules for what may start."""
