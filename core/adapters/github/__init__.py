"""GitHub, through PyGithub and GraphQL."""
