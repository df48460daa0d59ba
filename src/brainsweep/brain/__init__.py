"""The knowledge server: the built-in one, or the user's own."""
