"""Recipes that train in a moment."""

_BRIEF = {"envs": 16, "n_steps": 8, "steps": 1024, "curve_games": 100, "final_games": 200}
BRIEF = {
    "maskable-ppo": _BRIEF | {"algorithm": "maskable-ppo", "batch_size": 64},
    "strong-ppo": _BRIEF | {"algorithm": "strong-ppo", "batch_size": 64, "net_arch": [8, 8]},
    "dqn": _BRIEF | {"algorithm": "dqn", "batch_size": 32, "buffer_size": 500},
    "q-learning": _BRIEF | {"algorithm": "q-learning", "max_states": 5000},
    "quick": _BRIEF | {"algorithm": "quick", "net_arch": [8, 8], "code_size": 4},
}
