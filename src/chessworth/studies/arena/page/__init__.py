"""The arena's part of the report."""
