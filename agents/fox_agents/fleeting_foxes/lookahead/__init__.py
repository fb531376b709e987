"""The `lookahead` baseline."""
