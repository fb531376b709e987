"""An agent's episodes, exactly as the Gymnasium environment would give them."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.labelling import action_values_of
from fox_agents.solvers.memoryless import checked_chances
from fox_envs import Decisions, FoxError, Policy, Rules, States
from fox_envs.adapters.one_seat import one_seat_batch
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.game import Game
from fox_envs.engine.plan import AfterEnd
from fox_envs.engine.player import require_legal

_STEP_KEYS = ("actions", "rewards", "terminations", "truncations")


def no_probabilities(agent: Policy) -> FoxError:
    return FoxError(
        f"{agent.name} gives no probabilities to store; that takes a Policy "
        "which defines probabilities"
    )


class _Questioned(Policy):
    """Plays as an agent does, and keeps the probabilities behind its latest actions."""

    def __init__(self, agent: Policy) -> None:
        self._agent, self.name, self.reads_story = agent, agent.name, agent.reads_story
        self.latest: Floats = np.empty((0, 0))

    def initial_memory(self, rules: Rules) -> Any:
        return self._agent.initial_memory(rules)

    def act(self, decisions: Decisions) -> Ints:
        # On a copy, since the agent may change its arrays, and its memory must move on only once.
        records, luck, games = map(np.copy, (decisions.records, decisions.random, decisions.games))
        spare = Decisions(decisions.game, records, luck, games)
        spare.memory, spare.stories = copy.deepcopy((decisions.memory, decisions.stories))
        spare.others = copy.deepcopy(decisions.others)
        if (chances := self._agent.probabilities(spare)) is None:
            raise no_probabilities(self)
        self.latest = checked_chances(self._agent, chances, decisions.masks == 1)
        return self._agent.act(decisions)


def play_episodes(
    game: Game[Any],
    agent: Policy,
    opponent: Policy | None,
    seeds: Sequence[int],
    values: ValuePolicy | None = None,
    probabilities: bool = False,
) -> list[dict[str, Any]]:
    """The one that follows `reset(seed=seed)` for each seed, as the keywords of Minari's buffer."""
    batch = one_seat_batch(game.rules, len(seeds), opponent, None, "raise", AfterEnd.WAIT)
    questioned = _Questioned(agent) if probabilities else None
    player = batch.seat(questioned or agent)
    observations, masks = batch.new_outputs()
    episodes = [defaultdict[str, Any](list, seed=seed, infos=defaultdict(list)) for seed in seeds]

    def note(key: str, rows: Ints, infos: Floats) -> None:
        for row, info in zip(rows, infos, strict=True):
            episodes[row]["infos"][key].append(info)

    def note_views(rows: Ints) -> None:
        for row, observation, mask in zip(rows, observations[rows], masks[rows], strict=True):
            episodes[row]["observations"].append(observation)
            episodes[row]["infos"]["action_mask"].append(mask)
            episodes[row]["infos"]["seat"].append(int(batch.results["seat"][row]))
        if values is not None:
            states = States.of_records(game, batch.states.take(rows))
            note("action_values", rows, action_values_of(values, states))

    batch.seed(rows := batch.all_rows, seeds)
    batch.reset(rows, observations, masks)
    note_views(rows)
    while len(rows):
        actions = batch.decide(player, rows)
        require_legal(agent, game, batch.states.take(rows), actions)
        if questioned is not None:
            note("action_probabilities", rows, questioned.latest)
        batch.step(rows, actions, observations, masks)
        note_views(rows)
        results = batch.results[rows][["reward", "terminated", "truncated"]]
        for row, action, result in zip(rows, actions.tolist(), results.tolist(), strict=True):
            for key, value in zip(_STEP_KEYS, (action, *result), strict=True):
                episodes[row][key].append(value)
        rows = rows[~(results["terminated"] | results["truncated"])]
    if probabilities:  # Minari has an info for the last observation too
        note("action_probabilities", batch.all_rows, np.zeros(masks.shape))
    return [{**each, "infos": dict(each["infos"])} for each in episodes]
