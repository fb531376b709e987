"""One seat of a team, beside others."""

import numpy as np
import pytest

from fox_envs import FoxError, IllegalActionError, Policy, State, load_rules
from fox_envs.catalog import load_game
from fox_envs.scripted import BaselinePolicy
from support.adapters import assert_same, first_legal, make_gym, make_vector


class Witness(Policy):
    def __init__(self):
        self.seats = set()

    def act(self, decisions):
        self.seats |= set(decisions.seats.tolist())
        return decisions.masks.argmax(axis=1)


def play_out(env, choose, seed):
    observation, info = env.reset(seed=seed)
    seats, is_over = set(), False
    while not is_over:
        seats.add(info["seat"])
        observation, reward, terminated, truncated, info = env.step(choose(observation, info))
        is_over = terminated or truncated
    return seats, reward, env.unwrapped.get_state().save()


def first(observation, info):
    return first_legal(observation, info["action_mask"])


def test_the_agent_holds_one_seat_and_each_partner_the_next():
    after, last = Witness(), Witness()
    env = make_gym("outfoxed", players=3, partner=[after, last], seat=1)
    assert play_out(env, first, 0)[0] == {1}
    assert (after.seats, last.seats) == ({2}, {0})


def test_partners_who_play_like_the_agent_make_the_teams_game():
    team, seat = make_gym("outfoxed"), make_gym("outfoxed", partner=first_legal)
    held = set()
    for seed in range(20):
        seats, *ending = play_out(seat, first, seed)
        assert ending == list(play_out(team, first, seed)[1:])
        held |= seats
    assert held == set(range(load_rules("outfoxed").players))


def test_a_compiled_partner_plays_as_it_does_in_python():
    detective = BaselinePolicy(load_game("outfoxed", players=3))

    class Slowly(Policy):
        def act(self, decisions):
            return detective.act(decisions)

    def steps(partner):
        envs = make_vector("outfoxed", 16, players=3, partner=partner)
        seen = [envs.reset(seed=0)]
        for _ in range(40):
            seen.append(envs.step(seen[-1][-1]["action_mask"].argmax(axis=1)))
        return seen

    assert_same(steps(["detective", Slowly()]), steps("detective"))


@pytest.mark.parametrize(
    ("rules", "arguments", "message"),
    [
        ("fleeting-foxes", {"partner": "greedy"}, "opponent"),
        ("outfoxed", {"opponent": "random"}, "partner"),
        ("outfoxed", {"seat": 1}, "partner"),
        ("outfoxed", {"players": 4, "partner": ["random"] * 2}, "each of the 3 other seats, not 2"),
        ("outfoxed", {"partner": "cautious"}, "load_agent"),
    ],
)
def test_a_table_that_cannot_be_seated_is_explained(rules, arguments, message):
    with pytest.raises(FoxError, match=message):
        make_gym(rules, **arguments)


def test_a_partners_illegal_move_names_the_partner():
    def reckless(observation, mask):
        return int(np.argmin(mask))

    with pytest.raises(IllegalActionError, match="partner reckless"):
        make_gym("outfoxed", partner=reckless, seat=1).reset(seed=0)


def test_a_state_that_is_set_makes_its_player_the_agent():
    team = make_gym("outfoxed-mini")
    _, info = team.reset(seed=0)
    while info["seat"] == 0:
        info = team.step(first(None, info))[-1]
    env = make_gym("outfoxed-mini", partner="detective", seat=0).unwrapped
    env.reset(seed=0)
    env.set_state(State.restore(team.unwrapped.get_state().save()))
    assert env.step(env.action_masks().argmax())[-1]["seat"] == 1
