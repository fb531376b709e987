"""A policy of one's own for the race, which searches one move ahead, beside the baselines.

python examples/own_policy.py
From this folder, the commands take it too: fox eval fleeting-foxes --agent own_policy:Finisher
"""

import numpy as np
from numpy.typing import NDArray

from fox_agents import load_agent
from fox_envs import Decisions, Policy, State
from fox_train import evaluate


class Finisher(Policy):
    """Plays as `greedy` does, but takes a win at once, and avoids handing one over."""

    reads_state = True

    def act(self, decisions: Decisions) -> NDArray[np.integer]:
        actions = load_agent("greedy", decisions.rules).act(decisions)
        for row, usual in enumerate(actions):
            state = decisions.state(row)
            scores = {each: (reward(state, each), each == usual) for each in state.legal_actions()}
            actions[row] = max(scores, key=scores.__getitem__)
        return actions


def reward(state: State, action: int) -> float:
    after = state.clone()
    after.apply(action)
    return after.rewards()[state.player]


def main(games: int = 2000) -> None:
    print(evaluate("fleeting-foxes-duel", [Finisher(), "greedy", "lookahead"], games=games))


if __name__ == "__main__":
    main()
