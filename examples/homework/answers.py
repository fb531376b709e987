"""Your answers. README.md has the equations; `python grade.py` marks this file.

States and actions are numbers from 0. An `mdp` has three parts:

    mdp.masks[state, action]     Whether the action is legal. Every state has a legal action.
    mdp.rewards[state, action]   The mean reward. It is 0 for an illegal action.
    mdp.transitions[action]      A SciPy sparse matrix of chances, by [state, next state]. What a
                                 row lacks of 1 is the chance that the game ends, so
                                 `mdp.transitions[action] @ values` is each state's mean next value.

Return NumPy arrays or lists. You may change your arguments, and add functions of your own.
"""

from typing import Any

import numpy as np

STUDENT_ID = ""  # Type yours between the quotes.

#: The state, the action, the reward, the next state, and whether the game ended.
#: If it ended, the next state is the start of another game.
Move = tuple[int, int, float, int, bool]


def evaluate_policy(mdp: Any, policy: np.ndarray, discount: float, sweeps: int) -> np.ndarray:
    """Question 1. The values, by state, after exactly `sweeps` sweeps from zeros.

    `policy[state, action]` is the chance that the action is taken. A sweep computes every new
    value from the values of the sweep before.
    """
    raise NotImplementedError


def value_iteration(mdp: Any, discount: float, sweeps: int) -> np.ndarray:
    """Question 2. The Q-values, by [state, action], after exactly `sweeps` sweeps from zeros.

    A sweep computes every new Q-value from those of the sweep before. The entries of illegal
    actions may hold anything.
    """
    raise NotImplementedError


def policy_iteration(mdp: Any, actions: np.ndarray, discount: float) -> list[np.ndarray]:
    """Question 3. Every policy on the way to the best, starting with `actions` itself.

    Here a policy is one legal action for each state. Each takes a best action under the values of
    the one before, which you should know to within 1e-8. Stop when no state gains over 1e-6.
    """
    raise NotImplementedError


def td_prediction(
    values: np.ndarray, moves: list[Move], step_size: float, discount: float
) -> np.ndarray:
    """Question 4. The values, by state, after one TD(0) update for each move, in order.

    The moves come from many games, so one need not start where the one before stopped.
    """
    raise NotImplementedError


def q_learning(
    q: np.ndarray, masks: np.ndarray, moves: list[Move], step_size: float, discount: float
) -> np.ndarray:
    """Question 5. The Q-values, by [state, action], after one update for each move, in order.

    `masks[state, action]` says whether an action is legal. The entries of illegal actions may hold
    anything, both in `q` and in your answer.
    """
    raise NotImplementedError


def policy_gradient(
    logits: np.ndarray, masks: np.ndarray, games: list[list[Move]], baseline: np.ndarray
) -> np.ndarray:
    """Question 6. REINFORCE's estimate of the gradient of the mean return, by [state, action].

    The `games` are whole, and were played by the softmax of `logits[state]` over the legal actions.
    `baseline[state]` is a rough guess at the state's value. Nothing is discounted. Sum over each
    game's moves, and take the mean over the games.
    """
    raise NotImplementedError


if __name__ == "__main__":
    # Try things out here, with `python answers.py`. Marking does not run this part.
    from grader import own_race

    race = own_race(STUDENT_ID)
    print(race)
    print(f"It has {len(race.mdp.masks):,} states. Three moves of a random player:")
    print(race.moves(race.uniform, 1, np.random.default_rng(0))[:3])
