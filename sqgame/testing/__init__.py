"""Hypothesis strategies, conformance checks and the stress search."""
