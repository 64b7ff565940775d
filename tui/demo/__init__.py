"""A throw-away repo with scripted agents."""
