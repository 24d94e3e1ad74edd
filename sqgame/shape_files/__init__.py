"""From a file to points, a mesh or a world."""
