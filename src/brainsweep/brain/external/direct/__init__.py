"""An index that is reached over HTTP or in Python, and not by MCP. Start at `direct_calls`."""
