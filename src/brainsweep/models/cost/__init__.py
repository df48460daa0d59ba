"""What calls cost: `prices`, the `metered` calls of a run, and the `estimate` before it."""
