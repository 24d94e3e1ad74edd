"""A match in three dimensions, as a picture or as a view to rotate."""
