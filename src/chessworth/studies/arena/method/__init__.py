"""Plain functions: disturbed positions, the fit, extra terms and matches."""
