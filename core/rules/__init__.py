"""Decisions. Rules do no I/O and read no clock."""
