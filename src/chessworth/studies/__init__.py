"""The methods: plain functions that know nothing of DVC, MLflow, paths or printing."""
