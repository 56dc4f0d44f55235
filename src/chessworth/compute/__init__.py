"""Errors, settings, files, progress and executors: what every other layer needs."""
