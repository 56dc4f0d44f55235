"""Validated params, DVC stages, MLflow tracking and Optuna sweeps."""
