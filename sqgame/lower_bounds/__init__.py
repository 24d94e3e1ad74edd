"""What no learner can do: the floors on ε and on the number of queries."""
