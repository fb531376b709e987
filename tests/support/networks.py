import numpy as np

from fox_agents.trained.agent import Layer
from fox_agents.trained.network import Network
from fox_envs.catalog import load_game


def random_network(preset, seed=0, **options):
    game, generator = load_game(preset), np.random.default_rng(seed)

    def layer(outputs, inputs):
        shapes = (outputs, inputs), (outputs,)
        return Layer(*(generator.normal(size=shape).astype(np.float32) for shape in shapes))

    policy, value = (
        [layer(8, game.layout.size), layer(outputs, 8)] for outputs in (game.action_count, 1)
    )
    return Network(game.rules, policy, value, "tanh", **options)
