"""An agent's episodes, exactly as the Gymnasium environment would give them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fox_envs import Policy
from fox_envs.adapters.one_seat import one_seat_batch
from fox_envs.arrays import Ints
from fox_envs.engine.game import Game
from fox_envs.engine.plan import AfterEnd
from fox_envs.engine.player import Player, require_legal

_STEP_KEYS = ("actions", "rewards", "terminations", "truncations")


def play_episodes(
    game: Game[Any], agent: Policy, opponent: Policy | None, seeds: Sequence[int]
) -> list[dict[str, Any]]:
    """The one that follows `reset(seed=seed)` for each seed, as the keywords of Minari's buffer."""
    batch = one_seat_batch(game, len(seeds), opponent, None, "raise", AfterEnd.WAIT)
    player, (observations, masks) = Player(agent, game, len(seeds)), batch.new_outputs()
    episodes = [defaultdict[str, Any](list, seed=seed, infos=defaultdict(list)) for seed in seeds]

    def note_views(rows: Ints) -> None:
        for row, observation, mask in zip(rows, observations[rows], masks[rows], strict=True):
            episodes[row]["observations"].append(observation)
            episodes[row]["infos"]["action_mask"].append(mask)
            episodes[row]["infos"]["seat"].append(int(batch.results["seat"][row]))

    batch.seed(rows := batch.all_rows, seeds)
    batch.reset(rows, observations, masks)
    note_views(rows)
    while len(rows):
        actions = player.decide(batch.states, batch.slots, rows)
        require_legal(agent, game, batch.states.take(rows), actions)
        batch.step(rows, actions, observations, masks)
        note_views(rows)
        results = batch.results[rows][["reward", "terminated", "truncated"]]
        for row, action, result in zip(rows, actions.tolist(), results.tolist(), strict=True):
            for key, value in zip(_STEP_KEYS, (action, *result), strict=True):
                episodes[row][key].append(value)
        rows = rows[~(results["terminated"] | results["truncated"])]
    return [{**each, "infos": dict(each["infos"])} for each in episodes]
