"""rejax's end-to-end JAX PPO, which training_rate.py runs in the peers' environment.

Its argument is JSON: a `maskable-ppo` recipe, and the number of `inputs`. For each line that it
reads, it trains on and prints its steps a core-second. Its first line gives its versions.
"""

import importlib.metadata
import json
import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
from gymnax.environments import spaces
from gymnax.environments.classic_control import CartPole
from rejax import PPO

ROLLOUTS_A_CALL = 3


class WideCartPole(CartPole):  # type: ignore[misc]
    """Its four values, repeated to fill the inputs."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self._inputs = inputs

    def get_obs(self, state: Any, params: Any = None, key: Any = None) -> Any:
        return jnp.resize(super().get_obs(state), self._inputs)

    def observation_space(self, params: Any) -> Any:
        return spaces.Box(-jnp.inf, jnp.inf, (self._inputs,), jnp.float32)


def main(recipe: dict[str, Any]) -> None:
    rollout = recipe["envs"] * recipe["n_steps"]
    shared = "learning_rate", "gamma", "gae_lambda", "ent_coef", "vf_coef", "max_grad_norm"
    ppo = PPO.create(
        env=WideCartPole(recipe["inputs"]),
        agent_kwargs={"hidden_layer_sizes": recipe["net_arch"], "activation": recipe["activation"]},
        num_envs=recipe["envs"],
        num_steps=recipe["n_steps"],
        num_minibatches=rollout // recipe["batch_size"],
        num_epochs=recipe["n_epochs"],
        clip_eps=recipe["clip_range"],
        **{key: recipe[key] for key in shared},
    )

    def train(state: Any) -> Any:
        """The loop of rejax's own `train`, without its evaluations."""
        return jax.lax.fori_loop(0, ROLLOUTS_A_CALL, lambda _, at: ppo.train_iteration(at), state)

    # Without weak types, which the first call would drop, so that one compilation serves all calls.
    state = jax.tree.map(
        lambda leaf: leaf.astype(leaf.dtype), jax.jit(ppo.init_state)(jax.random.PRNGKey(0))
    )
    compiled = jax.jit(train).lower(state).compile()
    versions = {name: importlib.metadata.version(name) for name in ("rejax", "gymnax", "jax")}
    print(json.dumps(versions), flush=True)
    for _ in sys.stdin:
        started = time.process_time()
        state = jax.block_until_ready(compiled(state))
        print(ROLLOUTS_A_CALL * rollout / (time.process_time() - started), flush=True)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
