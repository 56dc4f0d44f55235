"""Findings and templates, drawn from the results."""
