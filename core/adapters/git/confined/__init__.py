"""The private git folder of a confined worktree, and paneward's own git calls there."""
