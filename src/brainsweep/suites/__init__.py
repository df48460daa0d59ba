"""The built-in cases. `core/` holds the regression suite, one YAML file for each case."""
