"""An agent's episodes, exactly as the Gymnasium environment would give them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fox_envs import Policy
from fox_envs.adapters.one_seat import one_seat_batch
from fox_envs.arrays import Ints, Masks, Observations
from fox_envs.engine.drive import AfterEnd
from fox_envs.engine.game import Game
from fox_envs.engine.player import Player, require_legal


@dataclass
class Episode:
    """It has one more observation, mask and seat than it has actions."""

    seed: int
    observations: list[Observations] = field(default_factory=list)
    masks: list[Masks] = field(default_factory=list)
    seats: list[int] = field(default_factory=list)
    actions: list[int] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    terminations: list[bool] = field(default_factory=list)
    truncations: list[bool] = field(default_factory=list)


def play_episodes(
    game: Game[Any], agent: Policy, opponent: Policy | None, seeds: Sequence[int]
) -> list[Episode]:
    """The one that follows `reset(seed=seed)`, for each seed."""
    batch = one_seat_batch(game, len(seeds), opponent, None, "raise", AfterEnd.WAIT)
    player, episodes = Player(agent, game, len(seeds)), [Episode(seed) for seed in seeds]
    observations, masks = batch.new_outputs()

    def note_views(rows: Ints) -> None:
        for row, observation, mask in zip(rows, observations[rows], masks[rows], strict=True):
            episodes[row].observations.append(observation)
            episodes[row].masks.append(mask)
            episodes[row].seats.append(int(batch.results["seat"][row]))

    batch.seed(rows := batch.all_rows, seeds)
    batch.reset(rows, observations, masks)
    note_views(rows)
    while len(rows):
        actions = player.decide(batch.states, batch.slots, rows)
        require_legal(agent, game, batch.states.take(rows), actions)
        batch.step(rows, actions, observations, masks)
        note_views(rows)
        results = batch.results[rows]
        for row, action, report in zip(rows, actions.tolist(), results, strict=True):
            episodes[row].actions.append(action)
            episodes[row].rewards.append(float(report["reward"]))
            episodes[row].terminations.append(bool(report["terminated"]))
            episodes[row].truncations.append(bool(report["truncated"]))
        rows = rows[~(results["terminated"] | results["truncated"])]
    return episodes
