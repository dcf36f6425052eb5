"""`make demo`: a person runs a notebook, and an agent looks in through MCP."""
