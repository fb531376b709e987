"""Puzzles: single positions in words, with every move's exact value."""
