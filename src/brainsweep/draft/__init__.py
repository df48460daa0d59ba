"""Turns a team's documents into cases. Start at `drafting`, which tells the whole story."""
