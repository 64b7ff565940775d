"""Carries out recorded jobs."""
