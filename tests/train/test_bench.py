import json

import numpy as np
import pytest

from fox_envs.catalog import load_game
from fox_train.bench import sampling, timing, workloads
from fox_train.bench.sampling import BatchSampler, random_action
from fox_train.cli import bench


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(bench, "SECONDS", 0.001)
    monkeypatch.setattr(workloads, "BATCH_SIZES", (8, 16))
    monkeypatch.setattr(workloads, "LARGE_BATCH", 32)
    monkeypatch.setattr(sampling, "_ROWS_A_THREAD", 8)


def test_bench_measures_every_interface(fox):
    status, out, _ = fox("bench", "--rounds", 3, "--threads", 2, "--json")
    results = json.loads(out)["results"]
    race = [each for each in results if each["rules"] == "fleeting-foxes"]
    assert status == 0
    assert {"batch", "make_vec", "gym.make", "AEC"} < {each["interface"] for each in race}
    assert {each["bytes_a_step"] for each in results} == {75 * 4 + 4, 159 * 4 + 303}
    assert [each["threads"] for each in race][-2:] == [1, 2]
    for each in results:
        median, low, high = each["steps_a_second"].values()
        assert 0 < low <= median <= high


def test_bench_takes_rules(fox):
    _, out, _ = fox("bench", "outfoxed-mini", "--set", "players=3", "--rounds", 1)
    assert "outfoxed-mini" in out
    assert "fleeting" not in out
    assert fox("bench", "--rounds", 0)[0] == 2


@pytest.mark.parametrize(
    ("rules", "legal", "sampled"),
    [
        ({"game": "fleeting-foxes"}, [0, 2, 3], [0, 2, 3]),
        ({"game": "fleeting-foxes", "players": 3}, [1, 2], [1, 2]),
        ({"game": "outfoxed"}, [0, 1, 5, 9], [0, 1]),
        ({"game": "outfoxed"}, [1, 5], [1]),
        ({"game": "outfoxed"}, [5, 9], [5, 9]),
        ({"game": "outfoxed"}, [18, 100, 302], [18, 100, 302]),
    ],
)
def test_sampling_is_even_and_accuses_only_when_forced(rules, legal, sampled):
    game, size = load_game(rules), 6000
    masks = np.zeros((size, game.action_count), np.int8)
    masks[:, legal] = 1
    actions, counts = np.unique(BatchSampler(game, size, threads=2)(masks), return_counts=True)
    assert actions.tolist() == sampled
    assert counts / size == pytest.approx(1 / len(sampled), abs=0.026)  # four standard errors
    assert {random_action(masks[0], game.lasting_actions) for _ in range(200)} == set(sampled)


def test_a_vector_step_that_only_resets_is_no_decision():
    # The first die catches the hen or the next does, so many steps only reset.
    rules = load_game("fleeting-foxes-mini", hen_start=2).rules
    play = workloads.vector(rules, 100).play
    first, second = play(), play()
    assert first == 100
    assert second < 70


def test_ratios_pair_the_rounds():
    assert timing.ratio([2, 30, 8], [1, 10, 2]) == (3, 2, 4)
