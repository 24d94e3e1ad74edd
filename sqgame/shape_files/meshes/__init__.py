"""From a mesh file to a smooth closed surface."""
