"""Telling finished work from work that only passes: the steps after the checks."""
