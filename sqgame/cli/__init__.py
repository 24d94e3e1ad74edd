"""The sqgame command."""
