"""The lessons: each is a learner, a question, and runs whose curves answer it."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from fox_envs import Rules, load_rules
from fox_train.classroom.match import Match


class RunSettings(NamedTuple):
    #: The share of moves that are made at random.
    exploration: float
    #: At first.
    step_size: float
    decays: bool = True


class Subject(NamedTuple):
    """A learner and its game."""

    #: Of its chart.
    heading: str
    description: str
    preset: str
    #: On top of the algorithm's default. `curve_games` are played for each point.
    recipe: Mapping[str, Any]
    #: The recipe's key for the step size, and the values on offer.
    step_key: str
    step_sizes: tuple[float, ...]
    decay_in_words: str
    #: What the recipe takes to keep the step size as it is, if it can.
    without_decay: Mapping[str, Any] | None
    #: Each is a seed and the first actions. A learner meets them often, and no two of a position's
    #: moves are worth the same.
    positions: tuple[tuple[int, tuple[int, ...]], ...]

    @property
    def rules(self) -> Rules:
        return load_rules(self.preset)


class Lesson(NamedTuple):
    title: str
    subject: Subject
    #: The first of these runs is the good one, and the sliders start at its settings.
    experiment: tuple[RunSettings, ...]
    look_for: str


_STEP_DECAY = 0.6
_TABLE = (
    "It keeps a table with a Q-value for every move in every position, and after each move it "
    "shifts that value towards what came next."
)
_OUTFOXED_TABLE = Subject(
    "How often Q-learning wins a mini Outfoxed!",
    f"Q-learning plays both seats of a mini Outfoxed! {_TABLE}",
    "outfoxed-mini",
    {
        "algorithm": "q-learning",
        "steps": 10_000_000,
        "n_steps": 8,
        "step_decay": _STEP_DECAY,
        # A run of the mini race meets about 170,000, and each turn sets up room for this many.
        "max_states": 250_000,
        "curve_games": 10_000,
    },
    "step_size",
    (0.01, 0.03, 0.1, 0.2, 0.5, 1.0),
    f"At a Q-value's nth update, the step size is divided by n to the power {_STEP_DECAY}.",
    {"step_decay": 0},
    ((7, (0, 14)), (28, (0, 14, 0)), (29, (0, 6, 0)), (11, (0, 6))),
)
_RACE_TABLE = _OUTFOXED_TABLE._replace(
    heading="How often Q-learning wins a mini race",
    description=f"Q-learning plays a mini race against greedy. {_TABLE}",
    preset="fleeting-foxes-mini",
    positions=((0, (1, 0)), (1, (0, 1)), (4, (0, 1)), (7, (1, 0, 3, 1))),
)
_RACE_NETWORK = Subject(
    "How often a network wins the full duel",
    "It plays the full duel against greedy. The positions are too many to visit, so a small neural "
    "network learns to judge those that it has never seen.",
    "fleeting-foxes-duel",
    {
        "algorithm": "quick",
        "steps": 250_000,
        "envs": 256,
        "n_steps": 1,
        "code_learning_rate": 0.002,  # any higher, and the codes alone would get past greedy
        "depth": 0,
        "curve_games": 4000,
    },
    "learning_rate",
    (0.00003, 0.0003, 0.002, 0.006, 0.03, 0.1),
    "The network's step size always decays: it falls evenly to 0 by the end of the run.",
    None,
    ((51, (0, 1)), (4, (0, 1)), (41, (0, 1)), (72, (1, 0))),
)

LESSONS = {
    "exploration": Lesson(
        "How much should it explore?",
        _OUTFOXED_TABLE,
        (RunSettings(0.3, 1.0), RunSettings(0.0, 1.0), RunSettings(1.0, 1.0)),
        "The run that explores 30% ends well above both others. At 0% it drops a move after bad "
        "luck and never tries it again. At 100% it often accuses at random, and so seldom "
        "practises the later turns.",
    ),
    "step-size": Lesson(
        "How large should its steps be?",
        _OUTFOXED_TABLE,
        (RunSettings(0.3, 1.0), RunSettings(0.3, 0.01)),
        "With steps of 0.01 it ends far lower. Its Q-values start at 50% and only creep towards "
        "the true ones, so the best move is slow to stand out.",
    ),
    "decay": Lesson(
        "Why must its steps shrink?",
        _RACE_TABLE,
        (RunSettings(0.3, 1.0), RunSettings(0.3, 1.0, decays=False)),
        "If its steps stay at 1, it never catches up with greedy: each lucky roll replaces all it "
        "knew, so that run's Q-values jump about. Steps that decay average the luck away.",
    ),
    "network": Lesson(
        "Can a network learn a large game?",
        _RACE_NETWORK,
        (RunSettings(0.2, 0.006), RunSettings(0.2, 0.00003)),
        "With steps of 0.006 it comes close to perfect play after only a quarter of a million "
        "moves. With 0.00003 it gets only about as far as greedy.",
    ),
}


@functools.cache
def positions(lesson: str) -> list[Match]:
    subject = LESSONS[lesson].subject
    matches = []
    for seed, actions in subject.positions:
        matches.append(match := Match(subject.rules, seed))
        for action in actions:
            match.play(action)
    return matches
