"""The built-in cases.

`core/` holds the regression suite, one YAML file for each case. `horizon/` holds the generators of
the benchmark, whose cases get harder without bound.
"""
