"""Means over wide balls, where a promise and the shape of M spare the search of cells."""
