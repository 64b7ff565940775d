"""What screens read, and how their keys become commands."""
