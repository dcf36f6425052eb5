"""`make demo`: a user runs a notebook, and an agent looks in through MCP."""
