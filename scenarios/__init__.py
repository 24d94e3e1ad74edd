"""The built-in shapes, and readers for shape files."""
