"""From memory, an agent is shown the answers that were found since it last acted."""

import random

import numpy as np
import pytest

from fox_agents import exact_value, load_agent, solve
from fox_envs import Dealer, Decisions, FoxError, MultiAgentVectorEnv, Policy, State, load_rules
from fox_envs.engine.records import first_record
from fox_train import evaluate
from support.adapters import first_legal, make_aec, make_gym, make_parallel, make_vector
from support.small_rules import tiny_outfoxed
from support.table import clue, field, play

RULES = load_rules("outfoxed-memory")


def shown(observation, rules=RULES):
    """By item: 1 for yes, -1 for no, or 0."""
    at = State(rules).game.layout.slices
    return observation[..., at["worn"]] - observation[..., at["not_worn"]]


def sleuth(state, rng):
    """Mostly the detective, who finds clues, but it also reveals and judges at random."""
    if rng.random() < 0.2:
        return rng.choice(state.legal_actions()[:2])
    return int(load_agent("detective", state.rules).act(Decisions.of([state]))[0])


def all_answers(state):
    return state.game.recall(first_record(state.record))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_seat_sees_just_what_was_found_since_it_acted(players):
    rules, rng, heard = load_rules(RULES, players=players), random.Random(0), 0
    for game in range(12):
        state, dealer = State(rules, seats_apart=True), Dealer(0, game)
        known = [all_answers(state)] * players
        dealer.advance(state)
        while not state.is_over:
            known[state.player] = all_answers(state)
            state.apply(sleuth(state, rng))
            dealer.advance(state)
            for seat in range(players):
                news = all_answers(state) - known[seat]
                assert shown(state.observation(seat), rules).tolist() == news.tolist()
                heard += np.count_nonzero(news) > 1
    assert heard > 10


@pytest.mark.parametrize("partner", ["detective", first_legal])
@pytest.mark.parametrize("rules", [RULES, [RULES, load_rules(RULES, fox_steps=2)]], ids=type)
def test_one_seat_hears_each_answer_once(rules, partner):
    env, rng, found = make_gym(rules, partner=partner), random.Random(0), 0
    for seed in range(10):
        observation, info = env.reset(seed=seed)
        heard = shown(observation)
        while "outcome" not in info:
            observation, *_, info = env.step(sleuth(env.unwrapped.get_state(), rng))
            heard = heard + shown(observation)
        assert heard.tolist() == all_answers(env.unwrapped.get_state()).tolist()
        found += np.count_nonzero(heard)
    assert found > 3


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_so_it_does_in_a_batch(mode):
    envs = make_vector(RULES, 16, partner="detective", autoreset_mode=mode)
    observations, info = envs.reset(seed=0)
    heard = shown(observations)
    for _ in range(60):
        was_playing = envs.in_progress
        observations, _, ended, _, info = envs.step(info["action_mask"].argmax(axis=1))
        heard[ended if mode == "SameStep" else ~was_playing] = 0
        heard += shown(observations)
        assert heard.tolist() == [all_answers(state).tolist() for state in envs.get_states()]


class Listener(Policy):
    """Plays as the first legal action does, and adds up what it is shown."""

    def __init__(self):
        self.checked = 0

    def initial_memory(self, rules):
        return np.zeros(len(rules.items))

    def act(self, decisions):
        decisions.memory += shown(decisions.observations)
        for row, memory in enumerate(decisions.memory):
            assert memory.tolist() == all_answers(decisions.state(row)).tolist()
            self.checked += memory.any()
        return decisions.masks.argmax(axis=1)


@pytest.mark.parametrize("has_partners", [True, False])
def test_agents_and_partners_hear_all_in_an_evaluation(has_partners):
    agent, partner = Listener(), Listener()
    partners = [partner, "detective", partner] if has_partners else None
    evaluate(load_rules(RULES, board="a.S.b.c.d"), agent, partner=partners, games=8, regret=False)
    assert agent.checked > 0
    assert (partner.checked > 0) == has_partners


def after_two_clues(**seating):
    state = State("outfoxed-mini", from_memory=True, **seating)
    return play(state, "card Ash", "card Birch", *clue("a", "hat", "yes"), "search", "miss")


def test_in_pettingzoo_the_finder_sees_the_answer_on_its_next_turn():
    turns, parallel = (
        make("outfoxed-mini", from_memory=True) for make in (make_aec, make_parallel)
    )
    state = after_two_clues(seats_apart=True)
    turns.reset(), parallel.reset()
    turns.unwrapped.set_state(state)
    views = turns.last()[0], parallel.set_state(state)[0]["player_0"]
    assert [shown(view["observation"], state.rules).tolist() for view in views] == [[0, 1, 0]] * 2
    assert "hat yes" in str(state)
    assert state.scene() != after_two_clues().scene()


def test_a_team_sees_no_more_than_the_last_answer():
    state = after_two_clues(seats_apart=True)
    team = make_gym(state.rules).unwrapped
    team.reset()
    assert team.set_state(state).tolist() == after_two_clues().observation().tolist()
    assert team.get_state().save() == after_two_clues().save()
    assert "apart" not in after_two_clues().save()["state"]

    envs, twin = MultiAgentVectorEnv(RULES, 8), make_vector(RULES, 8, autoreset_mode="SameStep")
    step, _ = envs.reset(seed=0), twin.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(100):
        actions = np.where(
            step.masks[:, 0], 0, (step.masks * rng.random(step.masks.shape)).argmax(1)
        )
        step = envs.step(actions)
        assert np.array_equal(step.observations, twin.step(actions)[0])


def test_a_teams_state_keeps_its_last_answer_for_the_finder():
    state = State("outfoxed-mini", from_memory=True)
    play(state, "card Ash", "card Birch", *clue("a", "hat", "yes"))
    turns = make_aec(state.rules).unwrapped
    turns.reset(seed=0)
    turns.set_state(state)
    assert field(play(turns.get_state(), "search", "miss"), "worn") == [0, 1, 0]


def test_a_saved_state_keeps_what_is_yet_to_be_shown():
    saved = after_two_clues(seats_apart=True).save()
    assert field(State.restore(saved), "worn") == [0, 1, 0]
    saved["state"]["found"][0] = 4
    with pytest.raises(FoxError, match="not a position"):
        State.restore(saved)


def test_exact_values_are_of_what_the_seats_are_shown():
    rules = tiny_outfoxed(from_memory=True, board="aSb")

    def jumpy(observation, mask):
        """Its play turns on answers that only seats apart are shown."""
        legal = np.flatnonzero(mask)
        return legal[-1] if shown(observation, rules).any() or legal[0] > 1 else legal[0]

    def played(agent):
        (result,) = evaluate(rules, agent, partner=jumpy, games=20_000, regret=False).results
        return pytest.approx(result.win_rate, abs=0.014)  # four standard errors

    assert exact_value(rules, "detective", partner=jumpy).value == played("detective")
    best = solve(rules, partner=jumpy)
    assert best.value == played(best.policy)
