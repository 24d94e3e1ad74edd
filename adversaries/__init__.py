"""The built-in adversaries."""
