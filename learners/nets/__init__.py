"""Growing a net of M, and triangulating it."""
