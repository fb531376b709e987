"""Results do not depend on the number of threads."""

import multiprocessing
import threading
import zlib

import gymnasium
import numpy as np
import pytest

from fox_agents import load_agent
from fox_envs import FoxError, IllegalActionError, threads
from fox_envs.playing import batch
from support.workers import send_first_steps

RACE, CASE = "fox/FleetingFoxes-v0", "fox/Outfoxed-v0"
# Importing loky registers two more.
START_METHODS = [each for each in multiprocessing.get_all_start_methods() if "loky" not in each]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(batch, "_GAMES_A_THREAD", 8)


def transcript(env, steps=40):
    """A checksum of everything that random play returns."""
    generator, (_, infos), total = np.random.default_rng(0), env.reset(seed=5), 0
    for _ in range(steps):
        masks = infos["action_mask"]
        *arrays, infos = env.step((masks * (1 + generator.random(masks.shape))).argmax(axis=1))
        finals = [each for each in infos.get("final_obs", []) if each is not None]
        for array in (*arrays, *finals, infos["action_mask"], infos["seat"]):
            total = zlib.crc32(array.tobytes(), total)
    return total


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    ("env_id", "opponent"), [(CASE, None), (RACE, "random"), (RACE, "lookahead")]
)
def test_any_number_of_threads_plays_the_same_games(env_id, opponent, mode, small_parts):
    rival = opponent and load_agent(opponent, "fleeting-foxes")
    transcripts = {
        transcript(gymnasium.make_vec(env_id, 101, opponent=rival, autoreset_mode=mode, threads=n))
        for n in (1, 2, 7)
    }
    assert len(transcripts) == 1


def test_a_refusal_in_one_thread_changes_no_game(small_parts):
    env = gymnasium.make_vec(CASE, 64, threads=4, illegal="raise")
    env.reset(seed=0)
    before, actions = [env.get_state(row).save() for row in range(64)], np.zeros(64, int)
    actions[[50, 60]] = 100
    with pytest.raises(IllegalActionError, match="game 50 of the batch"):
        env.step(actions)
    assert [env.get_state(row).save() for row in range(64)] == before


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("method", START_METHODS)
def test_workers_can_use_threads_after_their_parent_has(method):
    env = gymnasium.make_vec(RACE, 2 * batch._GAMES_A_THREAD, threads=2)
    context = multiprocessing.get_context(method)
    here, there = context.Queue(), context.Queue()
    send_first_steps(env, here)
    worker = context.Process(target=send_first_steps, args=(env, there), daemon=True)
    worker.start()
    assert there.get(timeout=120) == here.get()
    worker.join()


def test_parts_run_at_once_and_all_end_before_an_error_is_raised():
    meeting, ended = threading.Barrier(3, timeout=60), []

    def work(part):
        meeting.wait()
        if part == 0:
            raise KeyError
        threading.Event().wait(0.05)
        ended.append(part)

    with pytest.raises(KeyError):
        threads.side_by_side(work, range(3))
    assert sorted(ended) == [1, 2]


@pytest.mark.parametrize("count", [0, 257, "many"])
def test_a_bad_number_of_threads_is_refused(count):
    with pytest.raises(FoxError, match="threads should be"):
        gymnasium.make_vec(RACE, 4, threads=count)


def test_work_goes_on_when_the_pool_has_shut_down():
    threads._pool().shutdown()
    try:
        assert threads.side_by_side(abs, [-1, -2, -3]) == [1, 2, 3]
    finally:
        threads._pool.cache_clear()
