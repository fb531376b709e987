"""Illegal, malformed and unusually typed actions."""

import copy
import re
import warnings

import numpy as np
import pytest

from fox_envs import FoxError, IllegalActionError
from support.adapters import (
    AECTable,
    allow_substitutes,
    assert_same,
    both_games,
    every_kind,
    make_vector,
    random_legal,
)

both_modes = pytest.mark.parametrize("illegal", ["substitute", "raise"])


def next_illegal_action(table):
    """Play on until the mask rules something out."""
    while (state := table.state()).is_over or state.action_mask().all():
        table.advance()
    return int(state.action_mask().argmin())


def started(kind, rules, **arguments):
    table = kind(rules, **arguments)
    table.reset(seed=0)
    return table


@allow_substitutes
@every_kind
@both_games
def test_an_illegal_action_plays_a_legal_one_and_is_flagged(kind, rules):
    table = started(kind, rules)
    action = next_illegal_action(table)
    reachable = []
    for legal in table.state().legal_actions():
        twin = copy.deepcopy(table)
        twin.step(legal)
        assert twin.was_illegal is False
        reachable.append(twin.state().save())

    table.step(action)
    assert table.was_illegal is True
    assert table.state().save() in reachable
    table.advance()
    assert table.was_illegal is False


@every_kind
@both_games
def test_substitutes_warn_once(kind, rules):
    table = started(kind, rules)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table.play(20)
        assert not caught
        for _ in range(3):
            table.step(next_illegal_action(table))
            table.reset()
    assert len(caught) == 1
    assert "illegal='raise'" in str(caught[0].message)


@allow_substitutes
@pytest.mark.parametrize("rules", ["outfoxed-mini", "outfoxed-known-deck", "outfoxed-memory"])
def test_a_substitute_accuses_only_if_nothing_else_is_legal(rules):
    table, rng = started(AECTable, rules, track_length=200), np.random.default_rng(0)
    spared = 0
    for _ in range(300):
        next_illegal_action(table)
        state = table.state()
        harmless = [a for a in state.legal_actions() if "accuse" not in state.action_name(a)]
        if not harmless:
            table.reset()
            continue
        spared += len(harmless) < len(state.legal_actions())
        table.step(random_legal(1 - state.action_mask(), rng))
        substituted = table.state().save()
        for action in harmless:
            table.set_state(state)
            table.step(action)
            if table.state().save() == substituted:
                break
        else:
            pytest.fail(f"the substitute was an accusation in\n{state}")
        if not table.state().is_over:
            table.set_state(state)
            table.step(rng.choice(harmless))
    assert spared > 20


@allow_substitutes
def test_a_substitute_accuses_when_it_must():
    # One paw space cannot tell four suspects apart.
    table = started(AECTable, "outfoxed-mini", board="aS", track_length=200)
    while "accuse" not in (state := table.state()).action_name(state.legal_actions()[0]):
        table.advance()
    table.step(0)
    assert table.was_illegal
    assert table.state().outcome(0) in ("win", "wrong_accusation")


@every_kind
@both_games
def test_raise_names_the_legal_actions_and_changes_nothing(kind, rules):
    table = started(kind, rules, illegal="raise")
    action = next_illegal_action(table)
    twin = copy.deepcopy(table)
    with pytest.raises(IllegalActionError, match=f"action {action} .* is illegal") as caught:
        table.step(action)
    listed = str(caught.value).partition("legal actions: ")[2]
    state = table.state()
    assert [int(n) for n in re.findall(r"(?:^|, )(\d+)", listed)] == state.legal_actions()
    assert state.action_name(state.legal_actions()[0]) in listed
    assert_same(table.play(30), twin.play(30))


@both_games
@pytest.mark.parametrize("fault", ["illegal", "outside"])
def test_one_bad_action_leaves_the_whole_batch_unchanged(rules, fault):
    envs = make_vector(rules, 8, illegal="raise", copy=False)
    envs.reset(seed=0)
    observations, *_, info = envs.step(envs.action_masks().argmax(axis=1))
    masks = info["action_mask"]
    twin, shown = copy.deepcopy(envs), (observations.copy(), masks.copy())
    row = np.flatnonzero(masks.any(axis=1) & ~masks.all(axis=1))[-1]
    assert row > 0
    actions = masks.argmax(axis=1)
    actions[row] = masks[row].argmin() if fault == "illegal" else masks.shape[1]

    with pytest.raises(IllegalActionError, match=f"game {row} of the batch"):
        envs.step(actions)
    assert_same((observations, masks), shown)
    for _ in range(20):
        actions = twin.action_masks().argmax(axis=1)
        assert_same(envs.step(actions), twin.step(actions))


@every_kind
@both_games
@both_modes
def test_an_action_outside_the_space_always_raises(kind, rules, illegal):
    table = started(kind, rules, illegal=illegal)
    twin, count = copy.deepcopy(table), len(table.state().action_mask())
    for action in (-1, count, 1 << 32, -(1 << 63), np.uint64((1 << 64) - 1)):
        with pytest.raises(IllegalActionError, match="outside the action space"):
            table.step(action)
    for action in (1 << 70, 0.0, np.float32(0), "0", None, [0], np.zeros(2, int), np.array(0.0)):
        with pytest.raises(IllegalActionError):
            table.step(action)
    assert_same(table.play(5), twin.play(5))


@every_kind
@pytest.mark.parametrize("convert", [np.int8, np.uint8, np.int32, np.int64, np.uint64, np.array])
def test_numpy_integers_and_0d_arrays_are_actions(kind, convert):
    table, twin = started(kind, "fleeting-foxes"), started(kind, "fleeting-foxes")
    assert_same(table.step(convert(2)), twin.step(2))


def test_a_batch_of_actions_may_have_any_integer_layout():
    envs = make_vector("fleeting-foxes", 3)
    envs.reset(seed=0)
    expected = copy.deepcopy(envs).step(np.array([3, 1, 2]))
    strided = np.array([3, 0, 1, 0, 2])[::2]
    read_only = np.broadcast_to(np.array([3, 1, 2]), 3)
    for actions in ([3, 1, 2], (3, 1, 2), np.uint8([3, 1, 2]), strided, read_only):
        assert_same(copy.deepcopy(envs).step(actions), expected)


@pytest.mark.parametrize("actions", [0, [0, 0], [0] * 4, [[0]] * 3, [0, [0], 0], [True] * 3])
def test_a_malformed_batch_of_actions_raises(actions):
    envs = make_vector("fleeting-foxes", 3)
    envs.reset(seed=0)
    with pytest.raises(IllegalActionError, match="actions"):
        envs.step(actions)


@every_kind
def test_an_unknown_illegal_mode_is_refused(kind):
    with pytest.raises(FoxError, match="'substitute' or 'raise', not 'ignore'"):
        kind("outfoxed", illegal="ignore")
