"""The built-in shapes and tournaments."""
