"""From what a user types to objects: agents, shapes and scenarios."""
