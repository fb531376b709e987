"""Outfoxed!, a co-operative deduction game."""
