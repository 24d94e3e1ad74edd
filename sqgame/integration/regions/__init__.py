"""The method for any query on any region: sum over cells, and halve those in doubt."""
