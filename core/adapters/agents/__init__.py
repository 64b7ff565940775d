"""Starting, reading and ending coding agents."""
