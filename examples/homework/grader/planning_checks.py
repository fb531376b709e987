"""Questions 1 to 3, by Bellman residuals and exact values."""

from itertools import islice, pairwise

import numpy as np
import pytest

from grader.faults import Answer, entry, fail, require_equal, require_finite
from grader.races import Race

SETTLED = 100
IN_PLACE = "Make each sweep from the whole table of the sweep before, not from one half changed."
NO_DISCOUNT = "You leave out the discount."
ONE_SHORT = "That is the table of one sweep fewer."
ILLEGAL = (
    "Your maximum includes illegal actions, whose 0 beats every negative value. Use the masks."
)


def discounted(races: list[Race], rng: np.random.Generator) -> list[tuple[Race, float]]:
    """The student's own race is played without a discount, and the others with one."""
    own, *unseen = races
    return [(own, 1.0), *((race, round(rng.uniform(0.8, 0.95), 2)) for race in unseen)]


def setting(race: Race, discount: float, sweeps: int) -> str:
    return f"On {race.name}, with discount={discount} and sweeps={sweeps}"


def any_policy(race: Race, rng: np.random.Generator) -> np.ndarray:
    weights = rng.exponential(size=race.masks.shape) * race.masks
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def mean(policy: np.ndarray, table: np.ndarray) -> np.ndarray:
    return np.asarray(np.nansum(policy * table, axis=1))


@pytest.mark.question("evaluate_policy", points=1)
def test_first_values(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """The first sweep"""
    for race, discount in discounted(races, rng):
        policy, rewards = any_policy(race, rng), race.worth(np.zeros(race.size), discount)
        right = mean(policy, rewards)
        require_equal(
            answer(race.mdp, policy, discount, 1, shape=(race.size,)),
            right,
            setting(race, discount, 1),
            f"From zeros, one sweep gives the policy's mean reward. {IN_PLACE}",
            {
                "Take the policy's mean over actions, not the maximum.": np.nanmax(rewards, axis=1),
                "Weigh the actions by `policy`, not evenly.": mean(race.uniform, rewards),
                "Discount the next state's value, not the reward.": discount * right,
                "Stop after `sweeps` sweeps, settled or not.": race.exact(policy, discount)[0],
                ONE_SHORT: np.zeros(race.size),
            },
        )


@pytest.mark.question("evaluate_policy", points=2)
def test_later_values(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """Each sweep follows from the one before"""
    for race, discount in discounted(races, rng):
        policy, sweeps = any_policy(race, rng), int(rng.integers(3, 7))
        before, after = (
            answer(race.mdp, policy, discount, each, shape=(race.size,))
            for each in (sweeps - 1, sweeps)
        )
        require_finite(before)
        if np.allclose(before, after):
            fail(f"Sweeps {sweeps - 1} and {sweeps} give one table. Make exactly `sweeps` sweeps.")
        require_equal(
            after,
            mean(policy, race.worth(before, discount)),
            f"{setting(race, discount, sweeps)}, going by your own table of one sweep fewer",
            f"Weigh each action by `policy`. {IN_PLACE}",
            {NO_DISCOUNT: mean(policy, race.worth(before, 1))},
        )


@pytest.mark.question("evaluate_policy", points=2)
def test_settled_values(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """Many sweeps give the exact values"""
    for race, discount in discounted(races, rng):
        policy = any_policy(race, rng)
        right = race.exact(policy, discount)[0]
        require_equal(
            answer(race.mdp, policy, discount, SETTLED, shape=(race.size,)),
            right,
            setting(race, discount, SETTLED),
            "Each sweep must start from the values that the last one gave.",
            {
                NO_DISCOUNT: race.exact(policy)[0],
                "Those are win chances. Return values, from -1 to 1.": (right + 1) / 2,
                "Those are the values of perfect play, not of `policy`.": race.exact(race.perfect)[
                    0
                ],
            },
            within=1e-4,
        )


@pytest.mark.question("value_iteration", points=1)
def test_first_q(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """The first sweep"""
    for race, discount in discounted(races, rng):
        require_equal(
            answer(race.mdp, discount, 1, shape=race.masks.shape),
            race.worth(np.zeros(race.size), discount),
            setting(race, discount, 1),
            f"From zeros, one sweep gives the rewards. Make exactly `sweeps` sweeps. {IN_PLACE}",
            {ONE_SHORT: np.zeros(race.masks.shape)},
        )


def require_sweep(
    race: Race, before: np.ndarray, after: np.ndarray, discount: float, where: str
) -> None:
    require_finite(before, race.masks)
    choices = np.where(race.masks, before, np.nan)
    best = np.nanmax(choices, axis=1)
    require_equal(
        after,
        race.worth(best, discount),
        where,
        f"A state is worth its best legal action. {IN_PLACE}",
        {
            NO_DISCOUNT: race.worth(best, 1),
            ILLEGAL: race.worth(np.nan_to_num(choices).max(axis=1), discount),
            "Take the best action, not the mean.": race.worth(
                np.nanmean(choices, axis=1), discount
            ),
        },
        within=1e-4,
    )


@pytest.mark.question("value_iteration", points=2)
def test_later_q(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """Each sweep follows from the one before"""
    for race, discount in discounted(races, rng):
        sweeps = int(rng.integers(3, 7))
        before, after = (
            answer(race.mdp, discount, each, shape=race.masks.shape)
            for each in (sweeps - 1, sweeps)
        )
        if np.allclose(before[race.masks], after[race.masks]):
            fail(f"Sweeps {sweeps - 1} and {sweeps} give one table. Make exactly `sweeps` sweeps.")
        where = f"{setting(race, discount, sweeps)}, going by your own table of one sweep fewer"
        require_sweep(race, before, after, discount, where)


@pytest.mark.question("value_iteration", points=2)
def test_settled_q(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """Many sweeps give the optimal Q-values"""
    for race, discount in discounted(races, rng):
        # Only the optimal table is left as it is by a sweep.
        q = answer(race.mdp, discount, SETTLED, shape=race.masks.shape)
        where = f"{setting(race, discount, SETTLED)}, going by Bellman's equation on your own table"
        require_sweep(race, q, q, discount, where)


def policies(answer: Answer, race: Race, discount: float, rng: np.random.Generator) -> np.ndarray:
    """The student's, by [round, state], once they are known to be legal."""
    first = any_policy(race, rng).argmax(axis=1)
    found = answer(race.mdp, first, discount, shape=(-1, race.size))
    if not np.isin(found, range(race.actions)).all():
        fail("A policy should hold an action's number for each state, not a value or a chance.")
    found = found.astype(int)
    if (illegal := ~race.masks[np.arange(race.size), found]).any():
        number, state = np.argwhere(illegal)[0]
        fail(f"Policy {number} takes action {found[number, state]} in state {state}. {ILLEGAL}")
    if (found[0] != first).any():
        fail(
            "The list should start with `actions` as it was given. If you change that array in "
            "place, put a copy of it in the list."
        )
    return found


def q_of(race: Race, actions: np.ndarray, discount: float) -> np.ndarray:
    return race.worth(race.exact(race.always(actions), discount)[0], discount)


def losses_of(q: np.ndarray, actions: np.ndarray) -> np.ndarray:
    return np.asarray(np.nanmax(q, axis=1) - q[np.arange(len(q)), actions])


def require_greedy(
    race: Race, old: np.ndarray, new: np.ndarray, discount: float, which: str, hint: str
) -> None:
    q = q_of(race, old, discount)
    losses = losses_of(q, new)
    if losses.max() > 1e-5:
        state = losses.argmax()
        worths = (f"{q[state, each]:.5f} for {each}" for each in np.flatnonzero(race.masks[state]))
        fail(
            f"On {race.name}, with discount={discount}, {which} in {(losses > 1e-5).sum():,} "
            f"states. In {entry(losses, state)} it takes action {new[state]}, and the legal "
            f"actions are worth {', '.join(worths)}. {hint}"
        )


def require_rounds(race: Race, found: np.ndarray, discount: float, most: int | None = None) -> None:
    if len(found) < 2:
        fail("The first policy is far from the best, but your list holds no other.")
    hint = "Evaluate each policy, with the discount, until it settles. Then improve every state."
    last = found[-1]
    is_repeated = len(found) > 2 and (found[1:] == last).all()
    if is_repeated and losses_of(q_of(race, last, discount), last).max() <= 1e-5:
        hint = (
            "Every entry after the first is your last policy, as when they are one array that you "
            "change in place. Put a copy in the list each time."
        )
    for number, (old, new) in enumerate(islice(pairwise(found), most)):
        which = f"policy {number + 1} is not greedy for the values of policy {number}"
        require_greedy(race, old, new, discount, which, hint)


@pytest.mark.question("policy_iteration", points=1)
def test_first_round(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """The first improvement"""
    for race, discount in discounted(races, rng):
        require_rounds(race, policies(answer, race, discount, rng), discount, most=1)


@pytest.mark.question("policy_iteration", points=2)
def test_last_round(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """The last policy is optimal"""
    for race, discount in discounted(races, rng):
        last = policies(answer, race, discount, rng)[-1]
        hint = "Use the discount, and go on until no state gains."
        require_greedy(race, last, last, discount, "your last policy can be improved", hint)


@pytest.mark.question("policy_iteration", points=2)
def test_every_round(answer: Answer, races: list[Race], rng: np.random.Generator) -> None:
    """Each policy is greedy for the one before"""
    for race, discount in discounted(races, rng):
        require_rounds(race, policies(answer, race, discount, rng), discount)
