import itertools

import pytest

from fox_envs import RulesError, family
from fox_envs.rule_lists import load_rule_sets

FAMILIES = ["race-tracks", "outfoxed-boards"]


def kind(rules):
    """What a learner could know a rule set again by, however it is turned."""
    if rules.game == "fleeting-foxes":
        return frozenset(rules.track[turn:] + rules.track[:turn] for turn in range(12))
    rows = [row.translate(str.maketrans("bcd", "aaa")) for row in rules.to_dict()["board"].split()]
    mirrors = itertools.product((1, -1), repeat=2)
    return frozenset(tuple(row[::x] for row in rows[::y]) for x, y in mirrors)


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("race-tracks:test", "708b350829b003e1"),
        ("race-tracks:train:200", "433250bc80869ba4"),
        ("outfoxed-boards:test", "f4ea39d29cbe091d"),
        ("outfoxed-boards:train:200", "c994a9b224fcbac5"),
    ],
)
def test_the_splits_never_change(split, expected):
    assert load_rule_sets(split).hash == expected


@pytest.mark.parametrize("name", FAMILIES)
def test_no_held_out_track_or_board_is_trained_on(name):
    held_out = family(name, "test")
    assert len({rules.hash for rules in held_out}) == 100
    far_on = load_rule_sets(f"{name}:train").page(1 << 50, 200)
    trained = {kind(rules) for rules in [*family(name, "train", 600), *far_on]}
    assert len(trained) > 150
    assert not trained & {kind(rules) for rules in held_out}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_shorter_list_starts_a_longer_one(name):
    assert family(name, "train", 10) == family(name, "train", 30)[:10]
    assert family(name, "test", 10) == list(load_rule_sets(f"{name.upper()}:Test:10"))


def test_keywords_change_every_member():
    assert {rules.players for rules in family("outfoxed-boards", "test", 5, players=3)} == {3}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("race-track", "test"), "did you mean 'race-tracks'"),
        (("race-tracks", "valid"), "race-tracks:train and race-tracks:test"),
        (("race-tracks", "train"), "has no end; give a count"),
        (("race-tracks", "test", 101), "100"),
        (("race-tracks", "train", 0), "number of race-tracks:train"),
    ],
)
def test_a_split_that_does_not_exist_is_explained(arguments, message):
    with pytest.raises(RulesError, match=message):
        family(*arguments)
