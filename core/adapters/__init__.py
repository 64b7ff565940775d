"""The outside world, one thing to a module."""
