"""git, run as a child process."""
