"""The frozen records that every layer shares.

A `case` gives a `fixture` for each slot of a `run_plan`. A `job` is one model on one fixture, and
leaves `results`. `chat` has the messages.
"""
