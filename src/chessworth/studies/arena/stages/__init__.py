"""A module for each DVC stage."""
