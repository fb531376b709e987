"""The `mcts` agent, for any game."""
