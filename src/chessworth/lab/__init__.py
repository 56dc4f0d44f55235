"""Params, stages, tracking and sweeps, for any study."""
