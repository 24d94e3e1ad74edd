"""The figures of a tournament and of a frontier."""
