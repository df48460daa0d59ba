"""Decides whether an answer states a value. Start at `match`."""
