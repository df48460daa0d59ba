"""Runs open-weights models through transformers, an optional extra. Start at `engine`."""
