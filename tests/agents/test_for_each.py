"""What is kept for each rule set of a list."""

import functools
import mmap
import threading
import tracemalloc

import gymnasium
import numpy as np
import psutil
import pytest

from fox_agents import AddActionValues, for_each, labelling, load_agent
from fox_agents.for_each import Kept
from fox_envs import load_rules

MEGABYTE = 1_000_000


def test_no_rule_set_is_solved_again_after_the_process_has_grown(monkeypatch):
    solved, solve = [], labelling._values_under
    monkeypatch.setattr(
        labelling, "_values_under", lambda *given: solved.append(given[-1]) or solve(*given)
    )
    rules = [load_rules("fleeting-foxes-mini", hen_die=[1, top]) for top in (1, 2, 3)]
    envs = AddActionValues(gymnasium.make_vec("fox/FleetingFoxes-v0", 32, rules=rules))
    grown = psutil.Process().memory_info()
    grown = grown._replace(rss=grown.rss + 3_000 * MEGABYTE)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: grown)
    infos = envs.reset(seed=0)[1]
    for _ in range(5):
        infos = envs.step(infos["action_mask"].argmax(axis=1))[4]
    assert len(solved) == len(set(solved)) == 3


@pytest.fixture
def room_for_ten(monkeypatch):
    """Of a megabyte each."""
    monkeypatch.setattr(for_each, "available_memory", lambda: 21 * MEGABYTE)


def table():
    return np.empty(MEGABYTE, np.uint8)


@pytest.mark.parametrize(("count", "fewest", "most"), [(10, 10, 10), (11, 30, 110)])
def test_a_list_that_is_a_little_too_large_is_mostly_kept(room_for_ten, count, fewest, most):
    made = []
    kept = Kept(lambda key: made.append(key) or (key, table()))
    keys = [*range(count)] * 20
    assert [kept(key)[0] for key in keys] == keys
    assert fewest <= len(made) <= most


def test_a_thing_that_is_too_large_stays_until_the_next_comes(room_for_ten):
    made = []
    kept = Kept(lambda key: made.append(key) or [table() for _ in range(11)])
    for key in "aaaba":
        kept(key)
    assert made == list("aba")


def test_what_a_thing_builds_later_counts(room_for_ten):
    kept = Kept(lambda key: [])
    first = kept("first")
    kept("growing").extend(table() for _ in range(11))
    kept("growing")
    assert kept("first") is not first


def test_what_the_caller_lent_does_not_count(room_for_ten):
    made, model = [], (threading.Lock(), [table() for _ in range(11)])
    kept = Kept(functools.partial(lambda lent, key: made.append(key) or [lent], model))
    for key in "abab":
        kept(key)
    assert made == list("ab")


def test_a_size_counts_each_array_once_wherever_it_lies():
    from fox_agents.system.sizes import size_of

    own, mapped = table(), np.frombuffer(mmap.mmap(-1, MEGABYTE), np.uint8)
    thing = {"views": [own[:5], own.reshape(2, -1), mapped[1:]], "code": (np, table)}
    assert size_of(thing) == pytest.approx(2 * MEGABYTE, rel=0.01)


def test_an_agents_size_is_what_making_it_allocates():
    from fox_agents.system.sizes import size_of

    load_agent("planner", "outfoxed-mini")
    tracemalloc.start()
    try:
        agent = load_agent("planner", "outfoxed-mini")
        allocated = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert size_of(agent) == pytest.approx(allocated, rel=0.25)
