"""Rule sets that are small enough to solve in a test."""

import random

from fox_envs import load_rules

_DICE = [
    ["eye", "eye", "eye", 1, 1, 2],
    ["eye", 1],
    ["eye", "eye", 1],
    ["eye", 1, 1, 2],
    [1],
    ["eye"],
]


def tiny_race(**changes):
    tiny = {"track": ".E..", "hen_start": 2, "fox_die": [1, 2], "hen_die": [1, 2, 2], "players": 3}
    return load_rules("fleeting-foxes", **tiny | changes)


def tiny_outfoxed(**changes):
    suspects = {"A": ["hat"], "B": ["hat", "scarf"], "C": ["scarf"]}
    tiny = {"board": "a...Sb", "suspects": suspects, "die": ["eye", 1]}
    return load_rules("outfoxed-mini", **tiny | changes)


def random_outfoxed(seed):
    rng = random.Random(seed)
    players, items = rng.choice([2, 2, 3, 4]), rng.randint(2, 4)
    length = rng.randint(3, {2: 16, 3: 9, 4: 5}[players])
    squares = ["S", *"abcd"[: rng.randint(1, min(4, length - 1))]]
    squares += ["."] * (length - len(squares))
    rng.shuffle(squares)
    outfits = rng.sample(range(2**items), rng.randint(2, min(6, 2**items)))
    return load_rules(
        "outfoxed",
        players=players,
        track_length=rng.randint(1, 12),
        die=rng.choices(_DICE, [8, 4, 4, 4, 1, 1])[0],
        accuse_unseen=rng.random() < 0.25,
        board="".join(squares),
        suspects={
            f"s{outfit}": [f"i{item}" for item in range(items) if outfit >> item & 1]
            for outfit in outfits
        },
    )


def spread_outfoxed(seed):
    """Every search has three paws, and each hop is just in reach or just out of it."""
    rng = random.Random(seed)
    squares = rng.sample("abcd", 4)
    squares.insert(rng.randint(1, 3), "S")
    return tiny_outfoxed(
        board=squares[0] + "".join("." * rng.randint(2, 3) + each for each in squares[1:]),
        track_length=rng.randint(4, 9),
        suspects={f"s{item}": [f"i{item}"] for item in range(4)},
    )


#: Small, yet it lasts some turns, and every seat has a fair chance.
OPEN_RACE = tiny_race(track=".......", hen_start=4, fox_die=[1, 3], hen_die=[1, 2])

TINY_RACES = {
    "three foxes": tiny_race(),
    "a hunter, and a period": tiny_race(track="..H..H", hen_start=3, fox_die=[2, 3], hen_die=[3]),
    "two players": tiny_race(players=2, track="..."),
    "four players": tiny_race(players=4, track="..."),
    "a neutral fox": tiny_race(neutral_fox=True, track="..."),
}
