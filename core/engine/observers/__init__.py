"""Watches agents and GitHub, and hands what it sees to the rules."""
