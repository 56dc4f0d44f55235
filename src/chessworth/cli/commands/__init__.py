"""A module per command. Each has a `command` function and imports its work inside it."""
