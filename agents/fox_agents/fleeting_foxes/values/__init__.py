"""A learnt value of positions: its agent and its practice games."""
