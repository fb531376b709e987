"""Comparing agents on the same games."""
