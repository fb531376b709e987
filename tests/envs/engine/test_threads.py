"""Results do not depend on the number of threads."""

import multiprocessing
import threading
import zlib

import gymnasium
import numpy as np
import pytest

from fox_agents import load_agent
from fox_envs import FoxError, IllegalActionError, MultiAgentVectorEnv, threads
from fox_envs.playing import batch
from support.workers import send_first_steps

RACE, CASE = "fox/FleetingFoxes-v0", "fox/Outfoxed-v0"
# Importing loky registers two more.
START_METHODS = [each for each in multiprocessing.get_all_start_methods() if "loky" not in each]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(batch, "_GAMES_A_THREAD", 8)
    monkeypatch.setattr(batch, "_RESULTS_A_THREAD", 11)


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


def test_every_seat_gets_the_same_steps_on_any_number_of_threads(small_parts):
    one, many = (MultiAgentVectorEnv("fleeting-foxes", 101, threads=n) for n in (1, 3))
    step, _ = one.reset(seed=5), many.reset(seed=5)
    endings = 0
    for _ in range(40):
        actions = step.masks.argmax(axis=1)
        step, other = one.step(actions), many.step(actions)
        np.testing.assert_equal(vars(other), vars(step))
        endings += step.terminated.sum()
    assert endings > 50


def test_an_illegal_action_in_the_last_piece_is_announced(small_parts):
    envs = MultiAgentVectorEnv("outfoxed", 101, threads=3)
    actions = envs.reset(seed=0).masks.argmax(axis=1)
    actions[-1] = 100
    with pytest.warns(UserWarning, match="An illegal action was replaced"):
        assert np.flatnonzero(envs.step(actions).illegal).tolist() == [100]


@pytest.mark.parametrize("size", [0, 1, 15, 16, 17, 100, 5000])
def test_pieces_cover_the_rows_in_order(size):
    pieces = threads.in_pieces(lambda piece: range(size)[piece], size, threads=3, least=8)
    assert [row for _, rows in pieces for row in rows] == list(range(size))
    assert all(range(size)[piece] == rows for piece, rows in pieces)
    assert min(len(rows) for _, rows in pieces) >= min(size, 8)


def test_a_free_thread_takes_the_pieces_that_a_slow_one_would_have_had():
    last_is_begun = threading.Event()

    def work(piece):
        if piece.stop == 8:
            last_is_begun.set()
        return last_is_begun.wait(60) if piece.start == 0 else threading.get_ident()

    waited, *workers = (result for _, result in threads.in_pieces(work, 8, threads=2, least=1))
    assert waited
    assert (len(workers), len(set(workers))) == (7, 1)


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
