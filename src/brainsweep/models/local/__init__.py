"""Runs open-weights models through transformers, which is an optional extra."""
