"""All that paneward knows of each agent program: its table in profiles.toml, and the module of the same name."""
