"""An agent's episodes, exactly as the Gymnasium environment would give them."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from fox_agents.labelling import Labeller
from fox_agents.solvers.memoryless import checked_chances
from fox_envs import Decisions, FoxError, Policy, Rules, States
from fox_envs.arrays import Floats, Ints
from fox_envs.calls import Calls
from fox_envs.playing.play_out import Deals, play_out
from fox_envs.task import Task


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
        spare = decisions.take(np.arange(len(decisions)))
        spare.memory, spare.calls = copy.deepcopy(decisions.memory), Calls()
        if (chances := self._agent.probabilities(spare)) is None:
            raise no_probabilities(self)
        self.latest = checked_chances(self._agent, chances, decisions.masks == 1)
        return self._agent.act(decisions)


def play_episodes(
    task: Task[Any],
    agent: Policy,
    seeds: Sequence[int],
    labeller: Labeller | None = None,
    probabilities: bool = False,
) -> list[dict[str, Any]]:
    """The one that follows `reset(seed=seed)` for each seed, as the keywords of Minari's buffer."""
    questioned = _Questioned(agent) if probabilities else None
    steps = [defaultdict[str, list[Any]](list) for _ in seeds]

    def note(rows: Ints, **columns: Any) -> None:
        for key, values in columns.items():
            for row, value in zip(rows, values, strict=True):
                steps[row][key].append(value)

    def watch(rows: Ints, decisions: Decisions, actions: Ints) -> None:
        note(rows, observations=decisions.observations, actions=actions.tolist())
        note(rows, action_mask=decisions.masks, seat=decisions.seats.tolist())
        if labeller is not None:
            states = States.of_records(decisions.game, decisions.records)
            note(rows, action_values=labeller(states)[0])
        if questioned is not None:
            note(rows, action_probabilities=questioned.latest)

    ended = play_out(task, questioned or agent, Deals.of_episodes(seeds), watch=watch)
    # Minari has infos for the last observation too.
    rows, (observations, masks) = ended.all_rows, ended.new_outputs()
    ended.observe(rows, observations, masks)
    note(rows, observations=observations, action_mask=masks, seat=ended.results["seat"].tolist())
    if labeller is not None:
        note(rows, action_values=[np.full_like(each["action_values"][0], np.nan) for each in steps])
    if probabilities:
        note(rows, action_probabilities=np.zeros(masks.shape))

    endings = ended.results[["reward", "terminated", "truncated"]].tolist()
    places = ended.row_rules.positions().tolist() if ended.row_rules.is_list else None
    episodes = []
    for row, (infos, (reward, terminated, truncated)) in enumerate(
        zip(steps, endings, strict=True)
    ):
        before = len(infos["actions"]) - 1
        if places is not None:
            infos["rule_set"] = [places[row]] * (before + 2)
        episodes.append(
            {
                "seed": seeds[row],
                "observations": infos.pop("observations"),
                "actions": infos.pop("actions"),
                "rewards": [0.0] * before + [reward],
                "terminations": [False] * before + [terminated],
                "truncations": [False] * before + [truncated],
                "infos": dict(infos),
            }
        )
    return episodes
