import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from fox_agents import StateIds, exact_value, load_agent, load_weights, solve
from fox_agents.registry import load_task
from fox_envs import Decisions, FoxError, Policy, load_rules
from fox_envs.scripted import BaselinePolicy
from fox_train import FoxVecEnv, evaluate, load_recipe, to_model, train
from fox_train.learners.dqn.learner import DQNLearner
from fox_train.sb3.wrappers import Remembering
from fox_train.training.self_play import SelfPlay
from support.networks import random_network
from support.positions import visited
from support.runs import BRIEF
from support.small_rules import tiny_outfoxed, tiny_race

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
QUIET = {"evaluations": 1, "curve_games": 12, "final_games": 12}


@pytest.mark.parametrize(
    ("rules", "settings", "regret"),
    [
        (RACE, {"algorithm": "quick", "steps": 200_000, "code_size": 0}, 0.02),
        (RACE, {"algorithm": "quick", "steps": 200_000}, 0.005),
        (CASE, {"algorithm": "quick", "steps": 50_000}, 0.005),
        (RACE, {"algorithm": "dqn", "steps": 100_000, "envs": 128}, 0.05),
        (tiny_race(), {"algorithm": "q-learning", "steps": 1e6, "envs": 256}, 0.005),
        (tiny_outfoxed(), {"algorithm": "q-learning", "steps": 2e6, "envs": 256}, 0.015),
    ],
    ids=lambda given: given["algorithm"] if isinstance(given, dict) else None,
)
@pytest.mark.slow
def test_a_short_run_comes_close_to_perfect_play(tmp_path, rules, settings, regret):
    agent = train(rules, settings | QUIET, out=tmp_path).agent
    baseline = "detective" if load_rules(rules).game == "outfoxed" else "greedy"
    best, found = solve(rules).value, exact_value(rules, agent).value
    assert exact_value(rules, baseline).value < best - regret < found


@pytest.mark.parametrize("algorithm", BRIEF)
def test_a_seed_gives_one_run_whose_weights_play_as_it_did(tmp_path, algorithm):
    runs = [
        train(RACE, BRIEF[algorithm], seed=seed, evaluations=1, out=tmp_path / str(number))
        for number, seed in enumerate((0, 0, 1))
    ]
    weights = [(run.folder / "agent.safetensors").read_bytes() for run in runs]
    assert weights[0] == weights[1] != weights[2]
    live, stored = evaluate(RACE, [runs[0].agent, runs[0].folder], games=400).results
    assert live.outcomes == stored.outcomes


def test_dqn_targets_never_use_an_illegal_action():
    rules = load_rules(CASE)
    learner = DQNLearner(load_task(rules), load_recipe(rules, BRIEF["dqn"]), 0)
    learner.learn(0)  # its environment raises at an illegal action
    following = learner.model.replay_buffer.sample(500).next_observations
    masks, target = following[:, -learner.model.action_space.n :], learner.model.q_net_target
    with torch.no_grad():
        # The move to the far end of the board is seldom legal, and now looks best by far.
        target.q_net[-1].bias[-1] = 100
        best = target(following).amax(dim=1)
        values = target.q_net(following[:, : -masks.shape[1]])
    torch.testing.assert_close(best, values.masked_fill(masks == 0, -torch.inf).amax(dim=1))
    assert torch.equal(best > 50, masks[:, -1] == 1)


def test_state_ids_are_dense_and_stable():
    ids, rows = StateIds(limit=3), np.array([[0, 1], [1, 0], [0, 1], [0, 0], [1, 1]], np.float32)
    assert ids(rows[:3]).tolist() == [0, 1, 0]
    assert ids(rows[3::-1]).tolist() == [2, 0, 1, 0]
    assert len(ids) == 3
    with pytest.raises(FoxError, match="over 3 states"):
        ids(rows)


@pytest.mark.parametrize("algorithm", ["maskable-ppo", "strong-ppo", "quick"])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_self_play_never_meets_greedy(tmp_path, algorithm, players, monkeypatch):
    def refuse(*_):
        raise AssertionError

    monkeypatch.setattr(BaselinePolicy, "act", refuse)
    monkeypatch.setattr("fox_train.training.recorder.baseline_names", lambda _: ["random"])
    asked, act = [], SelfPlay.act
    monkeypatch.setattr(
        SelfPlay, "act", lambda *both: asked.append(len(both[0].agents)) or act(*both)
    )
    settings = BRIEF[algorithm] | {"self_play": True, "pool_size": 3, "opponent": "random"}
    train(load_rules(RACE, players=players), settings | QUIET, out=tmp_path)
    assert sorted(set(asked)) == [1, 2, 3]


@pytest.mark.slow
def test_a_short_self_play_run_beats_greedy(tmp_path):
    agent = train(RACE, "self-play", steps=200_000, envs=256, out=tmp_path, **QUIET).agent
    assert exact_value(RACE, agent).value > exact_value(RACE, "greedy").value + 0.04


@pytest.mark.parametrize(
    ("latest_share", "shares"), [(0.6, [0.2, 0.2, 0.6]), (1, [0, 0, 1]), (0, [0.5, 0.5, 0])]
)
def test_self_play_keeps_one_member_for_a_game_and_draws_by_its_shares(latest_share, shares):
    class Fixed(Policy):
        def __init__(self, action):
            self.action = action

        def act(self, decisions):
            return np.full(len(decisions), self.action)

    rules = load_rules("fleeting-foxes")
    pool = SelfPlay(rules, load_recipe(rules, pool_size=2, latest_share=latest_share), [Fixed(0)])
    for action in (9, 1, 2):
        pool.add(Fixed(action))
    states = [
        next(
            each
            for each in visited(rules, load_agent("random", rules), 1)
            if each.legal_actions()[:3] == [0, 1, 2]
        )
    ] * 4000
    first, later = Decisions.of(states, seed=0), Decisions.of(states, seed=1)
    later.lots = first.lots
    actions = pool.act(first)
    # Four standard errors.
    assert np.bincount(actions, minlength=3) / 4000 == pytest.approx(shares, abs=0.032)
    assert np.array_equal(pool.act(later), actions)


def test_a_network_with_memory_sees_in_play_what_it_saw_in_training(tmp_path):
    rules = load_rules(CASE, from_memory=True, track_length=30)
    train(rules, BRIEF["maskable-ppo"], memory=True, steps=1, out=tmp_path, **QUIET)
    network = load_weights(tmp_path)
    generator = np.random.default_rng(0)
    for layer in network.policy_layers:
        layer.weight[:] = generator.normal(size=layer.weight.shape)
    network.policy_layers[-1].bias[2:6] = -1e3  # accusations would end the games at once
    model, env = to_model(network), Remembering(FoxVecEnv(rules, 1))
    env.seed(0)
    observations, memory, games = env.reset(), network.initial_memory(rules)[None], 0
    while games < 3:
        decisions = Decisions.of(env.env_method("get_state"))
        decisions.memory = memory
        actions, _ = model.predict(observations, deterministic=True, action_masks=decisions.masks)
        assert network.act(decisions).tolist() == actions.tolist()
        assert np.array_equal(observations, np.hstack([decisions.observations, memory]))
        observations, _, (done,), _ = env.step(actions)
        memory, games = memory * (not done), games + done


@pytest.mark.parametrize(
    ("rules", "settings", "cause"),
    [
        ("outfoxed-memory", {"algorithm": "quick"}, "cannot play from_memory"),
        ("outfoxed", {"algorithm": "quick", "depth": 1}, "depth"),
        (CASE, {"self_play": True}, "co-operative"),
        (CASE, {"algorithm": "dqm"}, "did you mean 'dqn'"),
        (CASE, {"algorithm": "dqn", "ent_coef": 0}, "unknown key 'ent_coef'"),
        (CASE, {"device": "abacus"}, "cannot train on device"),
        (RACE, {"self_play": True, "memory": True}, "cannot be combined"),
        (RACE, {"self_play": True, "pool_baselines": ["os:getcwd"]}, "may not name code"),
    ],
)
def test_what_cannot_be_trained_leaves_no_folder(tmp_path, rules, settings, cause):
    with pytest.raises(FoxError, match=cause):
        train(rules, settings, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_only_a_network_with_a_critic_goes_back_into_a_model():
    network = random_network(RACE)
    network.value_layers = ()
    with pytest.raises(FoxError, match="not trained by MaskablePPO"):
        to_model(network)


def test_self_play_needs_no_baseline(tmp_path):
    run = train(RACE, BRIEF["q-learning"], self_play=True, pool_baselines=[], out=tmp_path, **QUIET)
    assert run.agent.values.any()


@pytest.mark.parametrize("rules", [RACE, CASE])
@pytest.mark.parametrize("algorithm", ["maskable-ppo", "strong-ppo", "dqn", "quick"])
@pytest.mark.parametrize("rate", [1e12, 1e20])
def test_divergence_is_named(tmp_path, rules, algorithm, rate):
    with pytest.raises(FoxError, match="diverged; try a lower learning_rate"):
        train(rules, BRIEF[algorithm], learning_rate=rate, out=tmp_path, **QUIET)


def test_finite_weights_whose_outputs_overflow_do_not_play():
    network = random_network(RACE)
    network.policy_layers[-1].weight[:] = 3e38
    with pytest.raises(FoxError, match="outputs overflow"):
        evaluate(RACE, network, games=2)


def generators():
    return random.getstate(), np.random.get_state()[1:], torch.get_rng_state().numpy()


@pytest.mark.parametrize("algorithm", BRIEF)
def test_training_leaves_the_callers_generators_alone(tmp_path, algorithm):
    before = generators()
    train(RACE, BRIEF[algorithm], steps=256, out=tmp_path, **QUIET)
    np.testing.assert_equal(generators(), before)


@pytest.mark.parametrize("algorithm", BRIEF)
def test_runs_on_two_threads_are_those_of_one(tmp_path, algorithm):
    def weights(seed, folder, opponent):
        settings = BRIEF[algorithm] | QUIET | {"steps": 256, "seed": seed}
        run = train(RACE, settings, opponent=opponent, out=tmp_path / f"{folder}-{seed}")
        return run.agent.tensors()

    class Drawing(Policy):
        """Uses the global generators in the middle of every step, as another thread might."""

        def act(self, decisions):
            np.random.random()
            torch.rand(1)
            return decisions.masks.argmax(axis=1)

    serial = [weights(seed, "serial", lambda _, mask: mask.argmax()) for seed in (0, 1)]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda seed: weights(seed, "together", Drawing()), (0, 1)))
    np.testing.assert_equal(together, serial)


def test_the_value_learner_takes_an_opponent_that_edits_its_mask(tmp_path):
    def first(observation, mask):
        action, mask[:] = mask.argmax(), 0
        return action

    run = train(RACE, BRIEF["quick"], steps=1, opponent=first, out=tmp_path, **QUIET)
    assert run.evaluation.opponent == "first"
