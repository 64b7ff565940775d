"""Handles a person's commands."""
