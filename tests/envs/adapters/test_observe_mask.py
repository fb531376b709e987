import gymnasium as gym
import numpy as np

from fox_envs import ObserveMask
from support.adapters import both_games, make_gym


@both_games
def test_the_mask_joins_the_observation_to_the_end(rules):
    plain, env = make_gym(rules), gym.make(ObserveMask(make_gym(rules), "obs", "mask").spec)
    (observation, info), (seen, _), over = plain.reset(seed=0), env.reset(seed=0), False
    while True:
        assert seen in env.observation_space
        assert np.array_equal(seen["obs"], observation)
        assert np.array_equal(seen["mask"], info["action_mask"])
        if over:
            break
        action = seen["mask"].argmax()
        (observation, _, over, _, info), (seen, *_) = plain.step(action), env.step(action)
