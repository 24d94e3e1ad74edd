"""From points in order to a smooth closed curve."""
