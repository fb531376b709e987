"""Other suites' environments, played by the method of `fox_train.bench.workloads`.

Each gets the quickest way that we found to sample actions and to reset.
"""

import os
import random
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_CPU_ENABLE_ASYNC_DISPATCH"] = "false"

import envpool
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pettingzoo
import pgx
import pyspiel
from open_spiel.python.observation import make_observation

from fox_envs.engine.position_kernels import pick_each_evenly
from fox_train.bench.timing import Workload
from fox_train.bench.workloads import aec_games


def pgx_batch(name: str, games: int) -> Workload:
    env = pgx.make(name)
    # Its own auto_reset wrapper draws keys and deals a new game in every row at every step.
    opening = jax.vmap(env.init)(jax.random.split(jax.random.key(0), games))

    def advance(state: Any, luck: Any) -> Any:
        counts = state.legal_action_mask.cumsum(axis=1, dtype=jnp.int8)
        actions = (counts <= (luck * counts[:, -1]).astype(jnp.int8)[:, None]).sum(axis=1)
        state = jax.vmap(env.step)(state, actions)
        return jax.tree.map(
            lambda new, old: jnp.where(
                state.terminated.reshape(-1, *[1] * (new.ndim - 1)), new, old
            ),
            opening,
            state,
        )

    step, generator = jax.jit(advance, donate_argnums=0), np.random.default_rng(0)
    state = jax.tree.map(jnp.copy, opening)

    def play() -> int:
        nonlocal state
        state = step(state, generator.random(games, np.float32))
        state.observation.block_until_ready()
        return games

    return Workload(
        play, (state.observation.nbytes + state.legal_action_mask.nbytes) // games, games
    )


def envpool_batch(name: str, games: int) -> Workload:
    env = envpool.make(name, env_type="gymnasium", num_envs=games, num_threads=1)
    observations, info = env.reset()
    generator, actions, playing = np.random.default_rng(0), np.empty(games, np.int64), games

    def play() -> int:
        nonlocal info, playing
        pick_each_evenly(info["legal_action_mask"].view(np.int8), generator.random(games), actions)
        _, _, terminated, truncated, info = env.step(actions.astype(np.int32))
        decided, playing = playing, games - int(np.count_nonzero(terminated | truncated))
        return decided

    return Workload(play, (observations.nbytes + info["legal_action_mask"].nbytes) // games, games)


def open_spiel(name: str) -> Workload:
    game = pyspiel.load_game(name)
    observation = make_observation(game)

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while (player := state.current_player()) != pyspiel.PlayerId.TERMINAL:
            if player == pyspiel.PlayerId.CHANCE:
                state.apply_action(
                    pyspiel.sample_action(state.chance_outcomes(), random.random())[0]
                )
                continue
            observation.set_from(state, player)
            legal = state.legal_actions()
            state.apply_action(legal[int(random.random() * len(legal))])
            decisions += 1
        return decisions

    return Workload(play, observation.tensor.nbytes + game.num_distinct_actions())


def cart_pole() -> Workload:
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        while True:
            _, _, terminated, truncated, _ = env.step(int(random.random() * 2))
            decisions += 1
            if terminated or truncated:
                return decisions

    return Workload(play, observation.nbytes)


def tic_tac_toe() -> Workload:
    env = pettingzoo.make("aec", "classic/tictactoe-v3")
    play = aec_games(env)
    return Workload(play, sum(part.nbytes for part in env.last()[0].values()))
