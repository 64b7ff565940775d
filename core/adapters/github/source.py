"""The name under which the planner imports `ForgeIssues`."""

from paneward.core.adapters.forge.issues import ForgeIssues

GitHubIssues = ForgeIssues
