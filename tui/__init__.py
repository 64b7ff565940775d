"""All that a person sees. Internal: the CLI, the config and the files are the public interface."""
