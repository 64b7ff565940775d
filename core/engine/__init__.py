"""The single writer of state."""
