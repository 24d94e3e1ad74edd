"""Means of queries under a world, to a stated error."""
