"""The engine and all that it knows. Internal: the CLI, the config and the files are the public interface."""
