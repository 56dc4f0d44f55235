"""Functions of data frames, with no DVC, MLflow or paths."""
