"""The world that a mesh becomes: the zeros of a spline in R³."""
