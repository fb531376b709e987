"""Checking a Minari dataset against an environment."""

import numpy as np


def assert_replays(dataset, env):
    for episode in dataset.iterate_episodes():
        (about,) = dataset.storage.get_episode_metadata([episode.id])
        observation, info = env.reset(seed=about["seed"])
        steps = [env.step(action) for action in episode.actions]
        observations, rewards, terminations, truncations, infos = zip(*steps, strict=True)
        assert np.array_equal(episode.observations, [observation, *observations])
        assert np.array_equal(episode.rewards, rewards)
        assert np.array_equal(episode.terminations, terminations)
        assert np.array_equal(episode.truncations, truncations)
        for key in ("action_mask", "seat"):
            assert np.array_equal(episode.infos[key], [each[key] for each in (info, *infos)])
        assert terminations[-1] or truncations[-1]
