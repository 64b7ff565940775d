"""Styled text, with no widget in it."""
