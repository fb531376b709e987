"""What worker processes run, in a module that they can import."""

import zlib


def send_first_steps(env, results):
    _, infos = env.reset(seed=5)
    for _ in range(3):
        observations, *_, infos = env.step(infos["action_mask"].argmax(axis=1))
    results.put(zlib.crc32(observations.tobytes()))
