"""Scores, rates, tests and equilibria, from a tournament's rows."""
