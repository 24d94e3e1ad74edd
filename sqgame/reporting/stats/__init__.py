"""Rates, tests and equilibria, from a tournament's rows."""
