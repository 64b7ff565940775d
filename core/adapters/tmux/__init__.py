"""tmux: the server, and the agents' windows on it."""
