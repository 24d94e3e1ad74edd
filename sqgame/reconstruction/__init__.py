"""From a data set to an estimate, and whether to believe it."""
