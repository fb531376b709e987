"""Question 6, by small examples, by the exact gradient, and by where it leads."""

import numpy as np
import pytest
from scipy.special import softmax

from grader.faults import Answer, fail, require_equal, require_finite
from grader.races import Move, Race

BATCHES, GAMES = 40, 500
#: As shares of the exact gradient's length, and of the variance without a baseline.
MOST_ERROR, MOST_VARIANCE = 0.55, 0.75
STEPS, STEP_SIZE = 20, 100
#: The share of the way from random to perfect play.
LEAST_PROGRESS = 0.5


def policy_of(race: Race, logits: np.ndarray) -> np.ndarray:
    return np.asarray(softmax(np.where(race.masks, logits, -np.inf), axis=1))


def rough(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.asarray(rng.normal(values, 0.1))


def estimate(
    answer: Answer, race: Race, logits: np.ndarray, games: list[list[Move]], baseline: np.ndarray
) -> np.ndarray:
    found = answer(logits, race.masks, games, baseline, shape=logits.shape)
    require_finite(found, race.masks)
    return np.where(race.masks, found, 0)


@pytest.mark.question("policy_gradient", points=2)
def test_examples(answer: Answer, rng: np.random.Generator) -> None:
    """Examples that you can work by hand"""
    guess = round(rng.uniform(0.1, 0.9), 2)
    win, loss, onward = (0, 0, 1.0, 0, True), (0, 1, -1.0, 0, True), (1, 1, 0.0, 0, False)
    even, all_legal = [[0, 0], [0, 0]], [[True, True], [True, True]]
    plain = {"logits": even, "masks": all_legal, "games": [[win]], "baseline": [0, 0]}

    def require(right: list[list[float]], hint: str, **changes: object) -> None:
        given = plain | changes
        logits, baseline = (np.array(given[name], float) for name in ("logits", "baseline"))
        masks = np.array(given["masks"])
        found = answer(logits, masks, given["games"], baseline, shape=masks.shape)
        call = f"policy_gradient({', '.join(map(str, given.values()))})"
        require_equal(found, np.where(masks, right, np.nan), call, hint)

    require(
        [[0.5, -0.5], [0, 0]],
        "A win raises the logit of the action taken, and lowers the others: each logit of the "
        "state is in the softmax's denominator.",
    )
    require(
        [[0.2689414, -0.2689414], [0, 0]],
        "The chances are the softmax of the logits.",
        logits=[[1, 0], [0, 0]],
    )
    require(
        [[0.5, -0.5, 0], [0, 0, 0]],
        "Take the softmax over the legal actions only.",
        logits=[[0, 0, 0], [0, 0, 0]],
        masks=[[True, True, False], [True, True, True]],
    )
    require(
        [[0.5, -0.5], [0, 0]],
        "Take the mean over the games.",
        games=[[win], [loss]],
    )
    require(
        [[0.5, -0.5], [-0.5, 0.5]],
        "Weigh each move by all the reward from there on, not by its own. Divide by the number of "
        "games, not of moves.",
        games=[[onward, win]],
    )
    require(
        [[1, -1], [0, 0]],
        "Each visit to a state adds to its gradient. In NumPy, `a[indices] += b` counts a repeated "
        "index only once.",
        games=[[(0, 0, 0.0, 0, False), win]],
    )
    require(
        [[0, 0], [(guess - 1) / 2, (1 - guess) / 2]],
        "Subtract the baseline of the state in which each move was made.",
        games=[[onward, win]],
        baseline=[1, guess],
    )


@pytest.mark.question("policy_gradient", points=2)
def test_gradient(answer: Answer, unseen: list[Race], rng: np.random.Generator) -> None:
    """Its mean is the exact gradient, and the baseline lowers its variance"""
    race = unseen[0]
    logits = rng.normal(scale=0.5, size=race.masks.shape)
    policy = policy_of(race, logits)
    values, visits = race.exact(policy)
    right = np.nan_to_num(visits[:, None] * policy * (race.worth(values, 1) - values[:, None]))
    batches = [race.games(policy, GAMES, rng) for _ in range(BATCHES)]
    with_it, without = (
        np.array([estimate(answer, race, logits, games, baseline) for games in batches])
        for baseline in (rough(values, rng), np.zeros(race.size))
    )
    found = with_it.mean(axis=0)
    if (error := np.linalg.norm(found - right) / np.linalg.norm(right)) > MOST_ERROR:
        along = np.vdot(found, right) / np.vdot(right, right)
        fail(
            f"Over {BATCHES * GAMES:,} games of {race.name}, your estimate misses the exact "
            f"gradient by {error:.0%} of its length, where {MOST_ERROR:.0%} passes. It goes "
            f"{along:.2f} times as far in that direction. Get the examples right first."
        )
    if (share := with_it.var(axis=0).sum() / without.var(axis=0).sum()) > MOST_VARIANCE:
        fail(
            f"With a baseline, your estimate has {share:.0%} of the variance that it has with "
            f"zeros, where {MOST_VARIANCE:.0%} passes. Subtract the baseline from each return."
        )


@pytest.mark.question("policy_gradient", points=1)
def test_ascent(answer: Answer, unseen: list[Race], rng: np.random.Generator) -> None:
    """Following it improves the policy"""
    race = unseen[1]
    logits = np.zeros(race.masks.shape)
    for _ in range(STEPS):
        policy = policy_of(race, logits)
        games, baseline = race.games(policy, GAMES, rng), rough(race.exact(policy)[0], rng)
        logits += STEP_SIZE * estimate(answer, race, logits, games, baseline)
    first, last, best = map(race.win_chance, (race.uniform, policy_of(race, logits), race.perfect))
    if last < (goal := first + LEAST_PROGRESS * (best - first)):
        hint = "Get the examples right first."
        if last < first:
            hint = "Return the direction in which the return rises, not the gradient of a loss."
        fail(
            f"On {race.name}, {STEPS} steps along your gradient take the win chance from "
            f"{first:.1%} to {last:.1%}, where {goal:.1%} passes and perfect play has {best:.1%}. "
            f"{hint}"
        )
