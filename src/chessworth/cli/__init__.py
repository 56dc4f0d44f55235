"""The `chessworth` command."""
