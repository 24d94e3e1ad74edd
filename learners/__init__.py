"""The built-in learners and the routines that they share."""
