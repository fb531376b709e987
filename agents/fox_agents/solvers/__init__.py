"""Exact answers: optima, bounds, equilibria and the values of policies."""
