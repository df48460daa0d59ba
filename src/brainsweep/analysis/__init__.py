"""Statistics over stored results: comparisons and the regression gate."""
