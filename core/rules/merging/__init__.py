"""The rules for delivering and merging finished work."""
