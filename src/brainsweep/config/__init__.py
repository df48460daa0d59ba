"""The settings: their schema, and how files and flags become them.

Start at `schema` for the keys, and `load` for where their values come from.
"""
