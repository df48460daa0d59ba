"""Runs SQL over a store, fetching only the files that a query reads.

Start at `database`. The views themselves are the files of `../sql/`.
"""
