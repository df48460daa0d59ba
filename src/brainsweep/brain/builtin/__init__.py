"""The built-in brain, an MCP server that gives each fixture a private view of its documents.

Start at `builtin_brain`, which workers use. `standalone` is `brainsweep brain serve`.
"""
