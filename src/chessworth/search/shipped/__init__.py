"""The tables that have names, with their files."""
