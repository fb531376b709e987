"""Use before `reset` or after the end is a clear error, and reaches no undealt state."""

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from fox_envs import FoxError, load_rules
from fox_envs.engine.plan import AfterEnd
from fox_envs.playing.batch import Batch
from fox_envs.task import Task
from support.adapters import (
    AECTable,
    GymTable,
    ParallelTable,
    VectorTable,
    assert_same,
    both_games,
    every_kind,
    first_legal,
    make_aec,
    make_vector,
)


def assert_nothing_is_dealt(table, state):
    env = table.env
    calls = [table.state, env.render, lambda: table.set_state(state)]
    if isinstance(table, AECTable):
        calls += [env.state, env.last, env.agent_iter, lambda: env.observe("player_0")]
        calls.append(lambda: env.step(0))
    else:
        calls.append(env.state if isinstance(table, ParallelTable) else env.action_masks)
        calls.append(lambda: table.step(0))
    for call in calls:
        with pytest.raises(ResetNeeded, match=r"call reset\(\)"):
            call()


def opening(rules, **overrides):
    env = make_aec(rules, **overrides)
    env.reset(seed=0)
    return env.get_state()


@every_kind
@both_games
def test_before_reset(kind, rules):
    assert_nothing_is_dealt(kind(rules, render_mode="ansi"), opening(rules))


@every_kind
def test_after_a_reset_with_a_bad_seed(kind):
    table = kind("outfoxed")
    with pytest.raises(FoxError, match="seed should be at least 0"):
        table.reset(seed=-1)
    assert_nothing_is_dealt(table, opening("outfoxed"))


@pytest.mark.parametrize("kind", [GymTable, VectorTable])
@pytest.mark.parametrize("opponent", ["greedy", first_legal])
def test_after_a_reset_that_found_no_game(kind, opponent):
    table = kind("fleeting-foxes", hen_start=1, seat=1, opponent=opponent)
    with pytest.raises(FoxError, match="no turn"):
        table.reset(seed=0)
    assert_nothing_is_dealt(table, opening("fleeting-foxes", hen_start=1))


def test_the_first_reset_must_be_of_all_games():
    envs = make_vector("outfoxed", 2)
    with pytest.raises(ResetNeeded, match="all the games"):
        envs.reset(options={"reset_mask": np.array([True, False])})


@pytest.mark.parametrize("kind", [GymTable, VectorTable, ParallelTable])
@both_games
def test_after_the_end(kind, rules):
    table = kind(rules)
    table.reset(seed=0)
    while not table.state().is_over:
        table.advance()
    final = table.state().save()
    with pytest.raises(ResetNeeded, match="no game is in progress"):
        table.step(0)
    assert table.state().save() == final


def test_after_every_agent_has_left():
    env = make_aec("fleeting-foxes", hen_start=1)
    env.reset(seed=0)
    env.step(0)
    with pytest.raises(ValueError, match="the only valid action is None"):
        env.step(0)
    for _ in env.agent_iter():
        env.step(None)
    for call in (env.last, lambda: env.step(None)):
        with pytest.raises(ResetNeeded, match="no game is in progress"):
            call()


def test_one_finished_game_stops_a_batch_without_autoreset():
    envs = make_vector("fleeting-foxes", 2, hen_start=1, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    before = envs.get_state(0).save()
    with pytest.raises(ResetNeeded, match="game 1 of the batch"):
        envs.step([0, 0])
    assert_same(envs.get_state(0).save(), before)


def test_a_batch_refuses_a_plan_that_would_lose_endings():
    with pytest.raises(FoxError, match="only one ending"):
        Batch(
            Task.of(load_rules("fleeting-foxes")),
            1,
            after_end=AfterEnd.DEAL_AT_ONCE,
            skip_unplayed=False,
        )
