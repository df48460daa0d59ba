"""One file per provider, each with `connect` and the VARIABLES that it reads."""
