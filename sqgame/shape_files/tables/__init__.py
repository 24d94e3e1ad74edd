"""From a table of text to points."""
