"""The places where agents, `setup` and checks run."""
