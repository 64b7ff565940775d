"""What each pull request needs, and who must move."""
