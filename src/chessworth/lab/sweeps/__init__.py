"""Optuna sweeps that persist, run side by side, and log to MLflow."""
