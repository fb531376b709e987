"""Damaged input is refused in one line, or else works. `test_bounds_checks.py` runs these again."""

import contextlib
import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fox_agents import load_weights
from fox_agents.trained.tensors import read_tensors, write_tensors
from fox_envs import Decisions, FoxError, State, load_rules
from fox_train import load_recipe
from fox_train.classroom.match import Match
from fox_train.classroom.record import GameRecord
from fox_train.sweeps.plan import plan
from support.strategies import seeded, seeds
from support.table import random_walk

STORED = Path(__file__).parents[1] / "stored" / "1"
ODD_VALUES = [None, True, -1, 0, 1, 3, 2**31, 2**70, 0.5, 1e308, "", "x", "\ud800", [], [[]], {}]
PIECES_OF_TRACK = [".", "..", "....", "..E..", "..h..", "e", "H", " ", "ß", "\n"]
ODD_BYTES = [*(bytes([each]) for each in b'\0\t\n "#&*-09:<[\\]{|}\xff'), b"!!", b"1e99", b"\\U"]


@contextlib.contextmanager
def refusing_clearly():
    try:
        yield
    except FoxError as error:
        if len(str(error).splitlines()) != 1:
            raise


@pytest.fixture
def accepted():
    """If all were refused, nothing after the reading would have been tried."""
    yield (inputs := [])
    assert inputs


def play_a_little(rules, seed):
    for state in random_walk(State(rules), seed, most_moves=30):
        assert np.isfinite(state.observation()).all()
        assert str(state)


def damaged_bytes(content, rng):
    for _ in range(rng.randint(1, 3)):
        at, start = rng.randrange(min(len(content), 900) + 1), rng.randrange(len(content) + 1)
        new = rng.choice([b"", *ODD_BYTES, rng.randbytes(1), content[start : start + 9]])
        content = content[:at] + new + content[at + rng.choice([0, len(new), len(new), 5]) :]
    return content


def damaged_value(value, rng):
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[key] = damaged_value(copy[key], rng)
    if rng.random() < 0.1:
        del copy[key]
    return copy


def damaged_tensor(tensor, rng):
    return rng.choice(
        [
            tensor[:0],
            tensor[1:],
            tensor[..., 1:],
            tensor[None],
            tensor.T,
            tensor.ravel()[0, ...],
            tensor.astype(np.int8),
            np.concatenate([tensor, tensor]),
            np.full_like(tensor, 3e38 if tensor.dtype.kind == "f" else 0),
        ]
    ).copy()


@seeded(300)
@given(st.lists(st.text("....SSaabzF#OA é\t\r\x85", max_size=5), max_size=4), seeds)
def test_boards(accepted, rows, seed):
    for board in ("\n".join(rows), "\n".join(f"{row:.<5}" for row in ["Sc", *rows])):
        with refusing_clearly():
            play_a_little(load_rules("outfoxed-mini", board=board, track_length=2), seed)
            accepted.append(board)


@seeded(300)
@given(st.lists(st.sampled_from(PIECES_OF_TRACK), max_size=30), st.integers(-1, 12), seeds)
def test_tracks(accepted, pieces, hen_start, seed):
    track = "".join([".", *pieces])
    with refusing_clearly():
        play_a_little(load_rules("fleeting-foxes", track=track, hen_start=hen_start), seed)
        accepted.append(track)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("rules-outfoxed.yaml", lambda path: play_a_little(load_rules(path), 0)),
        ("rules-race.yaml", lambda path: play_a_little(load_rules(path), 0)),
        ("recipe.yaml", lambda path: load_recipe("fleeting-foxes", path)),
        ("sweep.yaml", plan),
        ("record-outfoxed.json", Match.load),
        ("record-race.json", Match.load),
        ("network.safetensors", load_weights),
    ],
)
def test_damaged_files(name, read, tmp_path):
    rng, path = random.Random(0), tmp_path / name
    for _ in range(100):
        path.write_bytes(damaged_bytes((STORED / name).read_bytes(), rng))
        with refusing_clearly():
            read(path)


@pytest.mark.parametrize("name", ["record-outfoxed.json", "record-race.json"])
def test_damaged_records(name, accepted):
    rng, record = random.Random(0), json.loads((STORED / name).read_bytes())
    for _ in range(200):
        with refusing_clearly():
            match = Match.of_record(GameRecord.parse(json.dumps(damaged_value(record, rng))))
            accepted.append(match.lines())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", sorted(STORED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_damaged_weights(path, tmp_path, accepted):
    rng, (header, tensors) = random.Random(0), read_tensors(path, "weights file")
    for number in range(120):
        name = rng.choice(sorted(tensors))
        changed = {name: damaged_tensor(tensors[name], rng)} if number % 2 else {}
        stored = header if changed else damaged_value(header, rng)
        write_tensors(damaged := tmp_path / path.name, stored, tensors | changed)
        with refusing_clearly():
            agent = load_weights(damaged)
            states = [
                each for each in random_walk(State(agent.rules), 0, 9) if each.legal_actions()
            ]
            decisions = Decisions.of(states, seed=0)
            assert len(agent.act(decisions)) == len(states)
            accepted.append(number)


@pytest.mark.parametrize("kind", ["BF16", "F8_E4M3", "F8_E8M0", "F4"])
def test_weights_of_a_kind_that_numpy_lacks(kind, tmp_path):
    size = {"BF16": 4, "F4": 1}.get(kind, 2)
    tensor = {"dtype": kind, "shape": [2], "data_offsets": [0, size]}
    header = json.dumps({"__metadata__": {"fox-envs": "{}"}, "w": tensor}).encode()
    (path := tmp_path / "w.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header + bytes(size)
    )
    with pytest.raises(FoxError, match="not a fox-envs"):
        load_weights(path)
