"""Someone's own MCP server as a brain. It holds real documents, and other fixtures too.

Start at `external_brain`. `mapping` speaks the server's own tools, `planting` adds and removes a
fixture, and `external_scope` hides the other fixtures from an executor.
"""
