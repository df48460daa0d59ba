"""The knowledge server in which facts are planted: the built-in one, or the user's own.

Start at `base`, which says what a brain must do, and `connect`, which opens one. `tools` defines
what executors are offered.
"""
