"""The quick method, for balls in which M is a graph over a tangent disc."""
