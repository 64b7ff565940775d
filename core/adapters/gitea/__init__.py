"""Gitea and Forgejo, through their REST API."""
