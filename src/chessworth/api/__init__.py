"""The public functions. Import them from `chessworth` itself."""
