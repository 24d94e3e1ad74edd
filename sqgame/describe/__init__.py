"""The commands that play nothing: `inspect`, `bound` and `list`."""
