"""Train the agents that are shipped as `champion`.

    python benchmarks/champions.py                 # all of them, in about half a core-hour
    python benchmarks/champions.py outfoxed-hard   # only these presets'

Each is the quick learner, given more steps and a wider network. That learner reads the state, so
the game of memory has strong-ppo, which sees only what a player is shown.
"""

import sys
import tempfile
from typing import Any

from fox_agents import save_weights
from fox_agents.game_agents import game_agents
from fox_agents.trained.agent import TrainedAgent
from fox_envs import load_rules
from fox_train import train

_RACE = {"steps": 5_000_000, "net_arch": [128, 64], "learning_rate": 0.004}
_OUTFOXED = {"steps": 2_500_000, "net_arch": [128, 32], "code_size": 64, "envs": 256}
SETTINGS: dict[str, dict[str, Any]] = {
    "fleeting-foxes-duel": _RACE,
    "fleeting-foxes": _RACE,
    "fleeting-foxes-long": _RACE | {"steps": 20_000_000, "envs": 1024, "net_arch": [192, 64]},
    "fleeting-foxes-mini": {"steps": 1_500_000, "depth": 2},
    "outfoxed-expert": _OUTFOXED,
    "outfoxed-hard": _OUTFOXED,
    "outfoxed": _OUTFOXED,
    "outfoxed-known-deck": _OUTFOXED,
    "outfoxed-memory": {"algorithm": "strong-ppo", "steps": 8_000_000, "net_arch": [64, 32]},
    "outfoxed-mini": {"steps": 300_000},
}
_UNSCORED = {"evaluations": 1, "curve_games": 100, "final_games": 100}


def main(*presets: str) -> None:
    for preset in presets or SETTINGS:
        recipe = {"algorithm": "quick", **SETTINGS[preset], **_UNSCORED}
        with tempfile.TemporaryDirectory() as scratch:
            agent = train(preset, recipe, out=scratch).agent
        folder = game_agents(load_rules(preset)).champions
        assert folder is not None
        assert isinstance(agent, TrainedAgent)
        save_weights(agent, folder / f"{preset}.safetensors")


if __name__ == "__main__":
    main(*sys.argv[1:])
