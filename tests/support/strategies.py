"""Hypothesis strategies for valid rule sets, as mappings that `load_rules` takes."""

import string

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeds = st.integers(0, 2**64 - 1)


def seeded(examples):
    """Settings under which a test meets the same examples on every run."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def _small_or(limit, lowest, highest):
    """Mostly small numbers, and now and then the engine's limit."""
    return st.sampled_from([*range(lowest, highest + 1), limit])


_max_turns = st.sampled_from([500, 1, 2, 5, 12, 30, 1_000_000])
# Names that YAML would misread, or that are not ASCII, among plain ones.
_NAMES = ["no", "null", "010", "Zoë", "a: b", "#1", "[x]", "狐", "w" * 40]
_NAMES += [f"n{number}" for number in range(32)]


@st.composite
def boards(draw):
    height, width = draw(
        st.tuples(st.integers(1, 7), st.integers(2, 7))
        | st.tuples(st.integers(1, 3), st.integers(2, 12))
        | st.sampled_from([(1, 64), (64, 1), (32, 32), (16, 64)])
    )
    rng = draw(st.randoms(use_true_random=True))
    squares = [(row, column) for row in range(height) for column in range(width)]
    paws = min(draw(_small_or(26, 1, 8)), len(squares) - 1)
    letters = ["S", *rng.sample(string.ascii_lowercase, paws)]
    kinds = dict(zip(rng.sample(squares, len(letters)), letters, strict=True))
    for _ in range(draw(st.integers(0, 8))):
        row, column = rng.choice(list(kinds))
        beside = rng.choice([(row + 1, column), (row, column + 1), (row, column - 1)])
        if beside in squares:
            kinds.setdefault(beside, kinds[row, column])
    plain = draw(st.sampled_from([".", "....F#O"]))
    return "\n".join(
        "".join(kinds.get((row, column)) or rng.choice(plain) for column in range(width))
        for row in range(height)
    )


@st.composite
def decks(draw):
    items = draw(_small_or(32, 1, 6))
    size = min(draw(_small_or(32, 2, 9)), 2**items)
    rng = draw(st.randoms(use_true_random=True))
    item_names = rng.sample(_NAMES, items)
    return {
        name: [item for number, item in enumerate(item_names) if outfit >> number & 1]
        for name, outfit in zip(
            rng.sample(_NAMES, size), rng.sample(range(2**items), size), strict=True
        )
    }


@st.composite
def _dice(draw, faces):
    size = draw(_small_or(20, 1, 6))
    return draw(st.lists(faces, min_size=size, max_size=size))


def outfoxed_rules():
    return st.fixed_dictionaries(
        {
            "game": st.just("outfoxed"),
            "players": st.integers(2, 4),
            "fox_steps": _small_or(1000, 1, 5),
            "track_length": st.sampled_from([36, 1, 4, 10, 20, 1000]),
            "die": _dice(st.sampled_from(["eye", 1, "eye", 2, "eye", 3, 10])),
            "accuse_unseen": st.booleans(),
            "from_memory": st.booleans(),
            "max_turns": _max_turns,
            "board": boards(),
            "suspects": decks(),
        }
    )


@st.composite
def tracks(draw):
    """A track, and a start for the hen."""
    length = draw(_small_or(100, 2, 26))
    hen_start = draw(st.integers(1, length - 1))
    track, plain = ["."] * length, {0, hen_start}
    specials = st.tuples(st.integers(0, length - 1), st.sampled_from("EH"))
    for square, kind in draw(st.lists(specials, min_size=length // 3, max_size=length)):
        target = (square + (2 if kind == "E" else -2)) % length
        if square not in plain and square != target and track[square] == track[target] == ".":
            track[square] = kind
            plain.add(target)
    return "".join(track), hen_start


@st.composite
def race_rules(draw):
    players, neutral_fox = draw(st.sampled_from([(2, False), (3, False), (3, True), (4, False)]))
    track, hen_start = draw(tracks())
    return {
        "game": "fleeting-foxes",
        "players": players,
        "neutral_fox": neutral_fox,
        "track": track,
        "hen_start": hen_start,
        "fox_die": draw(_dice(_small_or(20, 1, 6))),
        "hen_die": draw(_dice(_small_or(20, 1, 6))),
        "max_turns": draw(_max_turns),
    }


def any_rules():
    return outfoxed_rules() | race_rules()


def _largest_outfoxed(from_memory):
    squares = f"{'.' * 500}{string.ascii_lowercase[:13]}S{string.ascii_lowercase[13:25]}"
    squares = f"{squares:.<1023}z"
    return {
        "game": "outfoxed",
        "fox_steps": 1,
        "track_length": 1000,
        "die": ["eye"] * 10 + list(range(1, 11)),
        "accuse_unseen": True,
        "from_memory": from_memory,
        "max_turns": 1_000_000,
        "board": "\n".join(squares[first : first + 64] for first in range(0, 1024, 64)),
        "suspects": {f"s{n}": [f"i{(n + step) % 32}" for step in range(9)] for n in range(32)},
    }


#: Rule sets that meet every size limit at once, which random draws would not.
LARGEST_RULES = [
    _largest_outfoxed(from_memory=False),
    _largest_outfoxed(from_memory=True),
    {
        "game": "fleeting-foxes",
        "track": f"{'...E..H...' * 9}...H....E.",
        "hen_start": 80,
        "fox_die": list(range(1, 21)),
        "hen_die": list(range(1, 21)),
        "max_turns": 1_000_000,
    },
]
