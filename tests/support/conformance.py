"""What holds in every position of any game. Each check takes rules and a seed."""

import json
import math
import random

import numpy as np
import pytest

from fox_envs import Dealer, FoxError, IllegalActionError, State
from fox_envs.adapters.aec_env import FoxAECEnv
from fox_envs.drawing.raster import rasterise
from fox_envs.engine import position_kernels
from support.table import (
    baseline_action,
    make_move,
    move_name,
    moves,
    outcomes,
    patient_action,
    random_walk,
)

#: Each check, and how many random rule sets it deserves.
CHECKS = {}


def check(examples):
    return lambda function: CHECKS.setdefault(function, examples)


def check_moves(state):
    chances, actions = state.chance_outcomes(), state.legal_actions()
    assert [state.is_over, bool(chances), bool(actions)].count(True) == 1
    if chances:
        assert math.fsum(chance for _, chance in chances) == pytest.approx(1, abs=1e-12)
        assert Dealer(0).outcome(state) in dict(chances)
    if actions:
        assert baseline_action(state) in actions


def check_views(state, space):
    game = state.game
    observe = position_kernels.observe.of(type(game))
    for seat in range(state.rules.players):
        values = np.full(game.layout.size + 2, np.nan, np.float32)
        mask = np.full(game.action_count + 2, 7, np.int8)
        observe(game.tables, state.record, seat, values[1:-1], mask[1:-1])
        assert ((space.low <= values[1:-1]) & (values[1:-1] <= space.high)).all()
        assert 0 <= mask[1:-1].min() <= mask[1:-1].max() <= (seat == state.player)
        assert np.isnan(values[[0, -1]]).all()
        assert mask[0] == mask[-1] == 7


def check_rewards(state):
    rewards, players = sorted(state.rewards()), state.rules.players
    if state.outcome(0) in (None, "truncation"):
        assert rewards == [0] * players
    elif "win" not in outcomes(state):
        assert rewards == [-1] * players
    else:
        assert rewards == [1 if state.game.cooperative else -1] * (players - 1) + [1]


@check(examples=40)
def every_position_is_sound(rules, seed):
    opening = State(rules)
    space = opening.game.layout.space()
    for state in random_walk(opening, seed):
        check_moves(state)
        check_views(state, space)
        check_rewards(state)


@check(examples=30)
def every_position_survives_json_and_goes_on_alike(rules, seed):
    for state in random_walk(State(rules), seed, most_moves=60):
        saved = state.save()
        restored = State.restore(json.loads(json.dumps(saved)))
        assert restored.save() == saved
        for move in moves(state)[-1:]:
            assert make_move(restored, move).record == make_move(state.clone(), move).record


@check(examples=16)
def every_position_can_be_told_and_drawn(rules, seed):
    walk = list(random_walk(State(rules), seed, most_moves=30))
    pictures = [state.scene() for state in walk]
    assert len({picture.size for picture in pictures}) == 1
    assert rasterise(pictures[-1]).size == pictures[0].size
    for state in walk:
        assert str(state).strip()
        some = moves(state)[:12]
        assert len({move_name(state, move) for move in some}) == len(some)


@check(examples=20)
def the_mask_is_what_the_strict_environment_accepts(rules, seed):
    env, rng = FoxAECEnv(rules, illegal="raise"), random.Random(seed)
    env.reset(seed=seed)
    decisions = [state for state in random_walk(State(rules), seed, 60) if state.legal_actions()]
    for state in rng.sample(decisions, min(4, len(decisions))):
        mask = state.action_mask()
        edges = np.flatnonzero(np.diff(mask, prepend=2, append=2)).tolist()
        actions = sorted({*edges[:-1], *(edge - 1 for edge in edges[1:]), *range(len(mask))[:20]})
        for action in rng.sample(actions, min(40, len(actions))):
            env.set_state(state)
            try:
                env.step(action)
            except IllegalActionError:
                assert not mask[action]
            else:
                assert mask[action]


@check(examples=40)
def a_state_and_a_dealer_play_the_same_games_as_the_environment(rules, seed):
    env, rng = FoxAECEnv(rules, illegal="raise"), random.Random(seed)
    for game in range(2):
        env.reset(seed=None if game else seed)
        state, dealer = State(rules, seats_apart=True), Dealer(seed, game)
        dealer.advance(state)
        for _ in range(25):
            assert env.get_state().record == state.record
            assert list(env.rewards.values()) == state.rewards()
            if state.is_over:
                break
            assert env.agent_selection == f"player_{state.player}"
            view = env.observe(env.agent_selection)
            assert np.array_equal(view["observation"], state.observation())
            assert np.array_equal(view["action_mask"], state.action_mask())
            action = patient_action(state, rng)
            env.step(action)
            state.apply(action)
            dealer.advance(state)


def mutated(value, rng):
    if isinstance(value, list):
        index = rng.randrange(len(value))
        return [*value[:index], mutated(value[index], rng), *value[index + 1 :]]
    near = [value + 1, value - 1, value ^ 1 << rng.randrange(8), 0, rng.randrange(10)]
    return rng.choice([*near, *near, -1, 127, 255, 1 << 31, 1 << 70, -(1 << 63), 0.5, None])


@check(examples=30)
def a_mutated_save_is_refused_or_plays_safely_to_the_end(rules, seed):
    opening, rng = State(rules, max_turns=4), random.Random(seed)
    space, walk = opening.game.layout.space(), list(random_walk(opening, seed))
    for _ in range(20):
        saved = rng.choice(walk).save()
        for name in rng.sample(list(saved["state"]), rng.randint(1, 3)):
            saved["state"][name] = mutated(saved["state"][name], rng)
        try:
            restored = State.restore(saved)
        except FoxError:
            continue
        assert str(restored)
        for state in random_walk(restored, seed):
            check_moves(state)
            check_views(state, space)
        check_rewards(state)
        assert state.is_over
        assert State.restore(state.save()).record == state.record
