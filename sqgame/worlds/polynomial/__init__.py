"""Worlds whose patches are polynomials, which formulas and splines both become."""
