"""The memory that training takes, worked out before anything is allocated."""

import itertools
from collections.abc import Sequence
from typing import Any

from fox_envs.engine.game import Game
from fox_train.learners.recipe import Recipe

FLOAT = 4
# Weights, gradients and Adam's two moments, and the copies that go into a checkpoint.
_COPIES_OF_A_WEIGHT = 10
# A game's state, its report and the info that SB3 gets.
_BYTES_A_GAME = 600


class Footprint:
    """The bytes of one of each thing.

    `ends` are a network's inputs and outputs, if not observations and actions. It runs `passes`
    times for one step.
    """

    def __init__(
        self,
        game: Game[Any],
        recipe: Recipe,
        hidden: Sequence[int] = (),
        remembers: bool = False,
        ends: tuple[int, int] | None = None,
        passes: int = 1,
    ) -> None:
        seen = game.layout.size * (1 + remembers)
        inputs, outputs = ends or (seen, game.action_count)
        self.step = FLOAT * seen + game.action_count
        self.game = _BYTES_A_GAME + 3 * self.step
        #: A step's values in every layer, and their gradients.
        self.row = self.step + 2 * passes * FLOAT * sum(hidden)
        self.weight = FLOAT * (_COPIES_OF_A_WEIGHT + 3 * recipe.pool_size * recipe.self_play)
        layers = itertools.pairwise((inputs, *hidden, outputs))
        self.network = self.weight * sum(a * b for a, b in layers)
