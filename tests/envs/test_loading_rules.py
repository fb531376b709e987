"""Rules from presets, files, mappings and keywords, and what one can do with them."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from pydantic import ValidationError

from fox_envs import FoxError, load_rules, preset_names
from fox_envs.settings.files import parse_yaml
from support.strategies import any_rules, seeded


def from_text(tmp_path, text):
    path = tmp_path / "rules.yaml"
    path.write_text(text, encoding="utf-8")
    return load_rules(path)


def test_every_way_to_write_the_same_rules_gives_equal_rules(tmp_path):
    expert = load_rules("outfoxed-expert")
    for rules in [
        from_text(tmp_path, "game: outfoxed\nfox_steps: 5  # fast\n"),
        load_rules(str(tmp_path / "rules.yaml")),
        load_rules({"fox_steps": 5, "game": "outfoxed"}),
        load_rules(game="outfoxed", fox_steps=5),
        load_rules("outfoxed-hard", fox_steps=5),
        load_rules(load_rules("outfoxed"), fox_steps=5),
        load_rules("outfoxed-expert", die=(2, 1, "eye", "1", "eye", "eye")),
        load_rules("outfoxed-expert", board=f"\n{expert.board}".replace("\n", " \r\n  ")),
        pickle.loads(pickle.dumps(expert)),
        copy.deepcopy(expert),
    ]:
        assert (rules, rules.hash, hash(rules)) == (expert, expert.hash, hash(expert))


@pytest.mark.parametrize("value", [1000, "1000", 1000.0, "1e3", "1_000", np.int16(1000)])
def test_a_whole_number_may_be_written_in_any_usual_way(value):
    max_turns = load_rules("outfoxed", max_turns=value).max_turns
    assert (max_turns, type(max_turns)) == (1000, int)


def test_yaml_does_not_guess_at_types(tmp_path):
    rules = from_text(tmp_path, "game: outfoxed\ntrack_length: 010\nsuspects: {no: [on], 1: []}")
    assert rules.track_length == 10
    assert rules.suspects == (("no", ("on",)), ("1", ()))


@pytest.mark.parametrize(
    ("game", "changes"),
    [
        (
            "outfoxed",
            {"players": 3, "max_turns": 9, "fox_steps": 2, "track_length": 9, "die": [1]}
            | {"accuse_unseen": True, "from_memory": True, "board": "Sa"}
            | {"suspects": {"Ash": ["hat"], "Birch": []}},
        ),
        (
            "fleeting-foxes",
            {"players": 2, "max_turns": 9, "neutral_fox": True, "track": "." * 24}
            | {"hen_start": 2, "fox_die": [1], "hen_die": [1]},
        ),
    ],
)
def test_every_key_changes_the_hash(game, changes):
    base = load_rules(game, players=3 if game == "fleeting-foxes" else 4)
    assert set(changes) == set(base.to_dict()) - {"version", "game"}
    hashes = {load_rules(base, **{key: value}).hash for key, value in changes.items()}
    assert len(hashes - {base.hash}) == len(changes)


def test_rules_cannot_be_changed():
    deck = {"Ash": ["hat"], "Birch": []}
    rules = load_rules("outfoxed", suspects=deck)
    with pytest.raises(ValidationError, match="frozen"):
        rules.players = 2
    deck["Birch"].append("cane")
    rules.to_dict()["suspects"]["Birch"].append("cane")
    rules.items.append("cane")
    assert rules.items == ["hat"]


def test_a_changed_copy_is_validated():
    rules = load_rules("outfoxed")
    assert rules.model_copy(update={"fox_steps": 5}) == load_rules("outfoxed-expert")
    with pytest.raises(FoxError, match="players"):
        rules.model_copy(update={"players": 9})


def test_loading_leaves_the_callers_mapping_alone():
    given_rules = {"game": "outfoxed"}
    load_rules(given_rules, players=2)
    assert given_rules == {"game": "outfoxed"}


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_survives_a_yaml_file(preset, tmp_path):
    rules = load_rules(preset)
    assert from_text(tmp_path, rules.to_yaml()) == rules


@seeded(40)
@given(any_rules())
def test_any_rules_survive_yaml(values):
    rules = load_rules(values)
    assert load_rules(parse_yaml(rules.to_yaml(), "text")) == rules


@pytest.mark.parametrize("name", ["outfoxed-mini", "Outfoxed-Mini", "OUTFOXED"])
def test_a_built_in_name_comes_before_a_file_of_that_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("game: fleeting-foxes\n", encoding="utf-8")
    assert load_rules(name).game == "outfoxed"
    assert load_rules(f"./{name}").game == "fleeting-foxes"
