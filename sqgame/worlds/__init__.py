"""The hidden truth: the World contract, its implementations, and means under it."""
