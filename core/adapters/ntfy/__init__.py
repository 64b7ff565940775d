"""A phone, reached through an ntfy server."""
