"""Questions 4 and 5, by small examples and by exact values.

The checks draw the moves, so a learner sees no model and needs no random numbers of its own.
"""

import numpy as np
import pytest

from grader.faults import Answer, entry, fail, require_equal, require_finite
from grader.races import Move, Race

#: Step sizes, each with its number of moves from every state.
TD_SCHEDULE = [(0.5, 20), (0.15, 30), (0.05, 50), (0.02, 60)]
Q_SCHEDULE = [(0.6, 50), (0.2, 60), (0.07, 80), (0.03, 110)]
#: On average over a table. Luck leaves a right answer off by about half of this.
MOST_ERROR = 0.05

#: A table of two states, moves, the table after them, and what that example is about.
Example = tuple[list[float], list[Move], list[float], str]


def examples(step: float, discount: float) -> list[Example]:
    win, onward = (0, 0, 1.0, 1, True), (0, 0, 0.0, 1, False)
    return [
        ([0, 0], [win], [step, 0], "Move the entry by `step_size` of the way to its target."),
        ([1, 0], [onward], [1 - step, 0], "The error is the target less the old value."),
        (
            [0, 1],
            [onward],
            [step * discount, 1],
            "The target counts the next state's present value, times the discount.",
        ),
        (
            [0, 1],
            [win],
            [step, 1],
            "When the game has ended, the next state is another game's, so leave out its value.",
        ),
        (
            [0, 0],
            [(1, 0, 1.0, 0, True), onward, win],
            [step + (1 - step) * step**2 * discount, step],
            "Take the moves in order, and let each see the updates before it.",
        ),
    ]


def drawn_rates(rng: np.random.Generator) -> tuple[float, float]:
    return round(rng.uniform(0.1, 0.4), 2), round(rng.uniform(0.6, 0.9), 2)


def require_close(found: np.ndarray, right: np.ndarray, race: Race, hints: list[str]) -> None:
    """`hints` are for a table that is too high, and for one that is too low."""
    require_finite(found, ~np.isnan(right))
    errors = found - right
    if (error := np.nanmean(np.abs(errors))) > MOST_ERROR:
        lean, worst = np.nanmean(errors) / error, np.nanargmax(np.abs(errors))
        side = f"mostly too high. {hints[0]}" if lean > 0 else f"mostly too low. {hints[1]}"
        if abs(lean) < 0.5:
            side = "off in both directions. Get the examples right first."
        fail(
            f"On {race.name}, your table is off by {error:.3f} on average, where {MOST_ERROR} "
            f"passes. For {entry(found, worst)} you have {found.flat[worst]:.3f}, and the truth is "
            f"{right.flat[worst]:.3f}. It is {side}"
        )


@pytest.mark.question("td_prediction", points=2)
def test_td_examples(answer: Answer, rng: np.random.Generator) -> None:
    """Examples that you can work by hand"""
    step, discount = drawn_rates(rng)
    for before, moves, after, hint in examples(step, discount):
        found = answer(np.array(before, float), moves, step, discount, shape=(2,))
        call = f"td_prediction({before}, {moves}, {step}, {discount})"
        require_equal(found, np.array(after), call, hint)


@pytest.mark.question("td_prediction", points=3)
def test_td_table(answer: Answer, unseen: list[Race], rng: np.random.Generator) -> None:
    """With a shrinking step size, the values near the exact ones"""
    for race in unseen:
        values, discount = np.zeros(race.size), round(rng.uniform(0.8, 0.9), 2)
        for step, passes in TD_SCHEDULE:
            moves = race.moves(race.uniform, passes, rng)
            values = answer(values, moves, step, discount, shape=(race.size,))
        hints = [
            "Go on from the `values` given, and count the next state's value in the target.",
            "Use the discount, and count no next value once the game has ended.",
        ]
        require_close(values, race.exact(race.uniform, discount)[0], race, hints)


@pytest.mark.question("q_learning", points=2)
def test_q_examples(answer: Answer, rng: np.random.Generator) -> None:
    """Examples that you can work by hand"""
    step, discount = drawn_rates(rng)

    def require(before: object, masks: object, moves: list[Move], after: object, hint: str) -> None:
        q, legal = np.array(before, float), np.array(masks)
        found = answer(q, legal, moves, step, discount, shape=q.shape)
        call = f"q_learning({q.tolist()}, {masks}, {moves}, {step}, {discount})"
        require_equal(found, np.where(legal, np.array(after), np.nan), call, hint)

    # With one action, Q-learning is TD(0).
    for before, moves, after, hint in examples(step, discount):
        require(np.c_[before], [[True], [True]], moves, np.c_[after], hint)
    onward = [(0, 1, 0.0, 1, False)]
    require(
        [[0, 0], [1, -0.5]],
        [[True, True], [True, True]],
        onward,
        [[0, step * discount], [1, -0.5]],
        "Change only the action taken, and aim at the next state's best action, not at the mean.",
    )
    require(
        [[0, 0], [-1, 0]],
        [[True, True], [True, False]],
        onward,
        [[0, -step * discount], [-1, 0]],
        "Take the maximum over the next state's legal actions only.",
    )


def q_learnt(answer: Answer, race: Race, rng: np.random.Generator) -> np.ndarray:
    q = np.zeros(race.masks.shape)
    for step, passes in Q_SCHEDULE:
        moves = race.moves(race.uniform, passes, rng)
        q = answer(np.where(race.masks, q, 0), race.masks, moves, step, 1.0, shape=q.shape)
    return q


@pytest.mark.question("q_learning", points=3)
def test_q_table(answer: Answer, unseen: list[Race], rng: np.random.Generator) -> None:
    """From a random player's moves, the Q-values near those of perfect play"""
    for race in unseen:
        hints = [
            "Go on from the `q` given, and take the maximum over legal actions only.",
            "Aim at the best next action, and count no next value once the game has ended.",
        ]
        right = race.worth(race.exact(race.perfect)[0], 1)
        require_close(q_learnt(answer, race, rng), right, race, hints)
