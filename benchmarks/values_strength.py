"""A value network's win chance, more precisely than by counting wins, and without a solver's table.

    python benchmarks/values_strength.py fleeting-foxes-long champion [GAMES]

From each game's result it takes the luck: how far the network rates what chance gave above the mean
of all that it might have given. Luck has a mean of 0, so the estimate is unbiased however wrong the
network is. A race is played against greedy.
"""

import sys

import numpy as np

from fox_agents import OutfoxedValues, RaceValues, load_agent
from fox_agents.fleeting_foxes.values.roll import backed_up, rolls_from
from fox_agents.outfoxed.values.turn import turn_values
from fox_agents.trained.sparse_network import SparseNetwork, chances
from fox_envs import Decisions, State, States
from fox_envs.arrays import Floats
from fox_envs.engine.records import NONE
from fox_envs.games.outfoxed.records import SEARCH, Phase
from fox_train.evaluation.intervals import margin


def race_estimates(agent: RaceValues, games: int, seed: int = 0) -> Floats:
    rules, rng = agent.rules, np.random.default_rng(seed)
    inputs, reordering = agent.inputs_for(rules), agent.symmetry(rules) if agent.symmetric else None
    network = SparseNetwork(agent.layers, agent.codes, reordering)
    greedy, totals = load_agent("greedy", rules), np.zeros(games)
    rows, states = np.arange(games), States.of([State(rules)] * games)
    while len(rows):
        seats, rolls = rows % rules.players, rolls_from(inputs, states.records)
        outputs = chances(network.logits(rolls.inputs))
        rivals = greedy.act(Decisions.of_records(states.game, rolls.choices))
        _, best, theirs = backed_up(rolls, outputs, rivals)
        game = np.arange(len(rows)).repeat(np.diff(rolls.first_roll))
        is_own = (states.players == seats)[game]
        options = np.where(is_own, best, theirs)
        after, rated = rolls.after.take(options), rolls.rated[options]
        values = (after["winners"] >> seats[game] & 1).astype(float)
        going = rated != NONE
        values[going] = outputs[rated, (seats[game] - after["player"]) % rules.players][going]

        # Each game's chances add up to 1, so game i's rolls cover the range from i to i + 1.
        drawn = np.searchsorted(rolls.chance.cumsum(), np.arange(len(rows)) + rng.random(len(rows)))
        drawn = drawn.clip(rolls.first_roll[:-1], rolls.first_roll[1:] - 1)
        totals[rows] -= values[drawn] - np.bincount(game, rolls.chance * values)
        own = drawn[is_own[drawn] & (rolls.choice[drawn] != NONE)]
        if len(own):
            decisions = Decisions.of_records(states.game, rolls.choices.take(rolls.choice[own]))
            options[own] = rolls.option[own, agent.act(decisions)]
        states = States.of_records(states.game, rolls.after)[options[drawn]]
        totals[rows] += states.rewards()[np.arange(len(rows)), seats] > 0
        rows, states = rows[~states.is_over], states[~states.is_over]
    return totals


def outfoxed_estimates(agent: OutfoxedValues, games: int, seed: int = 0) -> Floats:
    """What is left without the luck: the opening's value, and how far each decision changes it."""
    inputs, network = agent.inputs_for(agent.rules), SparseNetwork(agent.layers, agent.codes)
    rows, states, game = np.arange(games), States.of([State(agent.rules)] * games), inputs.game
    states.deal(seed)
    totals, foreseen = network(inputs(states.records)), np.zeros((games, game.action_count))
    while len(rows):
        values = agent.action_values(decisions := Decisions.of(states))
        actions, starts = agent.choose(decisions, values), states.records["phase"] == Phase.CHOOSE
        # Before a move, the value is that of the best move that the agent foresaw for this throw.
        before = np.where(decisions.masks, foreseen[rows], 0).max(axis=1)
        before[starts] = network(inputs(states[starts].records))
        searches = starts & (actions == SEARCH)
        foreseen[rows[searches]] = turn_values(inputs, network, states[searches].records)
        totals[rows] += values[np.arange(len(rows)), actions] - before
        states.apply(actions)
        states.deal(seed, rows)
        rows, states = rows[~states.is_over], states[~states.is_over]
    return totals


def main(rules: str, name: str, games: str = "24_000") -> None:
    agent = load_agent(name, rules)
    if isinstance(agent, RaceValues):
        # The seats' chances differ, and each seat plays the same number of games.
        seats = agent.rules.players
        totals = race_estimates(agent, int(games) // seats * seats).reshape(-1, seats)
    else:
        assert isinstance(agent, OutfoxedValues)
        totals = outfoxed_estimates(agent, int(games))
    print(f"{totals.mean():.3%} ± {100 * margin(totals):.3f} over {totals.size:,} games")


if __name__ == "__main__":
    main(*sys.argv[1:])
