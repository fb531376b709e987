"""`np_random` and `spec`, which Gymnasium's single and vector environments both have."""

import dataclasses
import os
import secrets
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from fox_envs.arrays import Ints
from fox_envs.engine.plan import Script
from fox_envs.playing.batch import Batch
from fox_envs.policy import Policy
from fox_envs.rule_sets import RuleSets
from fox_envs.scripted import script_of
from fox_envs.settings.rules import Rules

_SEED_BITS = 63


class GymnasiumBase:
    """The dealer draws nothing from `np_random` as it plays, so this ties its seeds to that."""

    _batch: Batch
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _spec: EnvSpec | None = None
    _has_seeds = False
    _has_new_generator = False

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=_as_json(spec.kwargs))

    @property
    def np_random_seed(self) -> int:
        if self._np_random_seed is None:
            self._np_random, self._np_random_seed = seeding.np_random(secrets.randbits(_SEED_BITS))
        return self._np_random_seed

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random(self.np_random_seed)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        self._has_new_generator = True

    def _seed_games(self, rows: Ints, seeds: Sequence[int | None]) -> None:
        """Before a reset. A row without a seed follows `np_random` if that is new, or goes on."""
        batch = self._batch
        if len(rows) == batch.size and None not in seeds:
            self._has_new_generator = False
        elif self._has_new_generator or not self._has_seeds:
            spare = self._follow_generator() if self._has_new_generator else self._own_seeds()
            seeds = [
                spare[row] if seed is None else seed
                for row, seed in zip(rows.tolist(), seeds, strict=True)
            ]
        batch.seed(rows, seeds)
        self._has_seeds = True

    def _own_seeds(self) -> Sequence[int]:
        """What `reset(seed=self.np_random_seed)` would give the rows."""
        return [self.np_random_seed]

    def _follow_generator(self) -> Sequence[int]:
        """Draw a seed for each row, which also decides the rest of the game that it is in."""
        seeds: list[int] = self.np_random.integers(1 << _SEED_BITS, size=self._batch.size).tolist()
        self._batch.change_luck(seeds)
        self._has_new_generator = False
        return seeds


def _as_json(value: Any) -> Any:
    """An argument as JSON values that mean the same. A user's own opponent has none, and stays."""
    match value:
        case Rules() | RuleSets():
            return value.to_dict()
        case os.PathLike():
            return str(Path(value).absolute())  # a bare name might be taken for a preset's
        case Enum():
            return value.value
        case np.ndarray() | np.generic():
            return value.tolist()
        case Mapping():
            return {key: _as_json(part) for key, part in value.items()}
        case list() | tuple() | range():
            return [_as_json(part) for part in value]
        case Policy() if script_of(value) != Script.PYTHON:
            return value.name
    return value
