"""A small game as the tables of a Markov decision process."""
