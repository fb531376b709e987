"""Copies, pickles and saved states go on identically and independently."""

import copy
import pickle
import subprocess
import sys

import pytest

from fox_envs import FoxError, State
from support.adapters import (
    GymTable,
    Restless,
    VectorTable,
    assert_same,
    both_games,
    every_kind,
    make_gym,
    make_vector,
)

duplicators = pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda env: pickle.loads(pickle.dumps(env, 4)),
        lambda env: pickle.loads(pickle.dumps(env, 5)),
    ],
    ids=["deepcopy", "pickle-4", "pickle-5"],
)


def mid_turn(kind, rules, **arguments):
    """A table whose player has already acted this turn."""
    table = kind(rules, **arguments)
    table.reset(seed=2)
    while True:
        turn = table.state().record["turns"][0]
        table.advance()
        if table.state().record["turns"][0] == turn and not table.state().is_over:
            return table


@every_kind
@both_games
@duplicators
def test_a_copy_taken_mid_turn_after_drawing(kind, rules, duplicate):
    table = mid_turn(kind, rules, render_mode="rgb_array", max_turns=8)
    frame = table.env.render()
    twin = duplicate(table)
    future = table.play(25)
    assert_same(twin.env.render(), frame)
    assert_same(twin.play(25), future)


@pytest.mark.parametrize("kind", [GymTable, VectorTable])
@duplicators
def test_a_copy_takes_the_opponents_memory_along(kind, duplicate):
    table = kind("fleeting-foxes-long", opponent=Restless())
    table.reset(seed=0)
    table.play(4)
    twin = duplicate(table)
    assert_same(table.play(25), twin.play(25))


@duplicators
def test_a_copy_keeps_its_wrappers_and_its_pending_autoresets(duplicate):
    env = make_gym("fleeting-foxes")
    env.reset(seed=0)
    assert_same(duplicate(env).step(1), env.step(1))

    envs = make_vector("fleeting-foxes", 3, hen_start=1)
    envs.reset(seed=0)
    assert envs.step([0, 0, 0])[2].all()
    assert_same(duplicate(envs).step([0, 0, 0]), envs.step([0, 0, 0]))


def test_a_pickle_goes_on_in_a_fresh_process():
    envs = [mid_turn(GymTable, rules).env for rules in ("outfoxed", "fleeting-foxes")]
    script = (
        "import pickle, sys\n"
        "envs = pickle.load(sys.stdin.buffer)\n"
        "results = [(env.step(env.action_masks().argmax()), env.reset()) for env in envs]\n"
        "pickle.dump(results, sys.stdout.buffer)"
    )
    child = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(envs), stdout=subprocess.PIPE, check=True
    )
    expected = [(env.step(env.action_masks().argmax()), env.reset()) for env in envs]
    assert_same(pickle.loads(child.stdout), expected)


@every_kind
@both_games
def test_set_state_rewinds_a_game_even_from_its_end(kind, rules):
    table = mid_turn(kind, rules)
    state = table.state()
    saved, future = state.save(), []
    while not table.state().is_over:
        future.append(table.advance())
    for start in (state, State.restore(saved)):
        table.set_state(start)
        assert_same(table.play(len(future)), future)
    assert state.save() == saved


@every_kind
def test_playing_on_a_state_leaves_its_environment_alone(kind):
    table = mid_turn(kind, "fleeting-foxes")
    state = table.state()
    saved = state.save()
    table.set_state(state)
    state.apply(state.legal_actions()[0])
    assert table.state().save() == saved


def test_set_state_hands_over_the_seat_for_one_game():
    source = mid_turn(GymTable, "fleeting-foxes", seat=2)
    env = make_gym("fleeting-foxes", seat=0).unwrapped
    env.reset(seed=0)
    assert_same(env.set_state(source.state()), source.state().observation(2))
    assert env.step(env.action_masks().argmax())[-1]["seat"] == 2
    assert env.reset()[1]["seat"] == 0


def test_a_partial_reset_shows_a_state_that_was_set():
    state = mid_turn(GymTable, "fleeting-foxes", seat=2).state()
    envs = make_vector("fleeting-foxes", 2, seat=0)
    envs.reset(seed=0)
    observation = envs.set_state(1, state)
    assert_same(envs.reset(options={"reset_mask": [True, False]})[0][1], observation)


@every_kind
def test_set_state_refuses_what_it_cannot_go_on_from(kind):
    table = mid_turn(kind, "fleeting-foxes")
    finished = copy.deepcopy(table)
    while not finished.state().is_over:
        finished.advance()
    saved = table.state().save()
    for state, message in (
        (finished.state(), "a player is to move"),
        (State("fleeting-foxes"), "a player is to move"),
        (mid_turn(kind, "fleeting-foxes-duel").state(), "other rules"),
        (mid_turn(kind, "outfoxed").state(), "other rules"),
        (saved, "expected a State, not dict"),
    ):
        with pytest.raises(FoxError, match=message):
            table.set_state(state)
    assert table.state().save() == saved
