"""The command line. Commands import what they need when they run, so that help is instant.

Start at `app`, which lists them. `authoring/` has those for writing cases, `sweeps/` those that run
trials, and `results/` those that read the store.
"""
