"""Turns outside text into values."""
