"""Task files as a source of work."""
