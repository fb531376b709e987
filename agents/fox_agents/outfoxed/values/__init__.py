"""A learnt value of positions: its inputs, its agent and its practice games."""
