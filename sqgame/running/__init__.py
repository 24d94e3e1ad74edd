"""From names and files to a played match."""
