import gymnasium
import minari
import numpy as np
import pytest

from fox_agents import AddActionValues, exact_value, load_agent, solve
from fox_envs import FoxError, load_rules
from fox_envs.catalog import gymnasium_id
from fox_train import evaluate, export
from support.adapters import Restless
from support.datasets import assert_replays
from support.names import marked_up_rules
from support.sampling import tolerance
from support.small_rules import tiny_outfoxed, tiny_race


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.mark.parametrize(
    "rules",
    [
        load_rules("outfoxed-expert"),
        marked_up_rules(),
        load_rules("fleeting-foxes"),
        load_rules("fleeting-foxes-duel", max_turns=3),
    ],
)
def test_minari_loads_the_episodes_and_they_replay_exactly(rules):
    dataset = minari.load_dataset(export(rules, Restless(), games=12, reference_games=0))
    assert dataset.total_episodes == 12
    assert dataset.storage.metadata["fox_envs"]["version"] == 1
    assert_replays(dataset, dataset.recover_environment(illegal="raise"))


def test_another_opponent_is_given_again(fox):
    rules = "fleeting-foxes-mini"
    status, printed, _ = fox(
        "export", rules, "--opponent=lookahead", "--games=300", "--out=datasets"
    )
    assert status == 0
    name = f"fox/{rules}/greedy-v0"
    assert name in printed
    assert list(minari.list_local_datasets()) == [name]
    dataset = minari.load_dataset(name)
    with pytest.raises(FoxError, match=r"pass fox_agents\.load_agent"):
        dataset.recover_environment()
    assert dataset.total_episodes == 300
    last = dataset.filter_episodes(lambda episode: episode.id > 250)
    assert_replays(last, dataset.recover_environment(opponent=load_agent("lookahead", rules)))


def test_a_namesake_of_a_baseline_is_not_taken_for_it():
    def greedy(observation, mask):
        return mask.argmax()

    name = export("fleeting-foxes-mini", "random", opponent=greedy, games=2)
    with pytest.raises(FoxError, match="name of the agent greedy was stored; as opponent="):
        minari.load_dataset(name).recover_environment()


def test_seeds_choose_the_games():
    def openings(seed, name):
        export("outfoxed", "random", games=20, seed=seed, name=name, reference_games=0)
        return {episode.observations.tobytes() for episode in minari.load_dataset(name)}

    first = openings(0, "a-v0")
    assert first == openings(0, "b-v0")
    assert len(first & openings(1, "c-v0")) < 3


def test_a_refused_or_failed_export_loses_and_leaves_nothing(datasets):
    export("outfoxed-mini", "random", games=2, name="kept-v0")
    with pytest.raises(FoxError, match="never overwrites"):
        export("outfoxed-mini", "random", name="kept-v0")
    with pytest.raises(FoxError, match="looks like"):
        export("outfoxed-mini", "random", name="../elsewhere-v0")
    with pytest.raises(FoxError, match="outside the action space"):
        export("outfoxed-mini", lambda observation, mask: 99, name="failed-v0")
    assert [path.name for path in datasets.iterdir()] == ["kept-v0"]
    assert minari.load_dataset("kept-v0").total_episodes == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("fox/data/mine-v0", "break Minari's listing"),
        ("data/mine-v0", "break Minari's listing"),
        ("fox/Data/mine-v0", "break Minari's listing"),
        ("fox/kept-v0/mine-v0", "cannot hold another"),
        ("fox/kept-v0/deeper/mine-v0", "cannot hold another"),
    ],
)
def test_a_name_that_minari_could_not_list_is_refused(name, cause):
    export("outfoxed-mini", "random", games=2, name="fox/kept-v0")
    with pytest.raises(FoxError, match=cause):
        export("outfoxed-mini", "random", games=2, name=name)
    export("outfoxed-mini", "random", games=2, name="fox/data-v0")
    assert list(minari.list_local_datasets()) == ["fox/data-v0", "fox/kept-v0"]


def about(dataset):
    return dataset.storage.metadata["fox_envs"]


class Normalised(Restless):
    def probabilities(self, decisions):
        weights = super().probabilities(decisions)
        return weights / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("rules", "source"),
    [
        ("fleeting-foxes-mini", {"exact": True, "agent": "optimal", "opponent": "greedy"}),
        ("outfoxed-mini", {"exact": True, "agent": "optimal", "opponent": None}),
        ("outfoxed", {"exact": False, "agent": "planner", "opponent": None}),
    ],
)
def test_stored_values_are_the_wrappers_and_say_if_they_are_exact(fox, rules, source):
    options = "--agent=random", "--games=5", "--reference-games=0", "--name=a-v0"
    assert fox("export", rules, *options, "--action-values", "--probabilities")[0] == 0
    dataset = minari.load_dataset("a-v0")
    assert about(dataset)["action_values"] == source
    envs = AddActionValues(gymnasium.make_vec(gymnasium_id(load_rules(rules)), 1, rules=rules))
    for episode in dataset:
        (stored,) = dataset.storage.get_episode_metadata([episode.id])
        infos = [envs.reset(seed=[int(stored["seed"])])[1]]
        infos += [envs.step([action])[4] for action in episode.actions]
        expected = np.concatenate([info["action_values"] for info in infos])
        np.testing.assert_allclose(episode.infos["action_values"], expected, atol=1e-6)
        masks = episode.infos["action_mask"]
        evenly = masks / masks.sum(axis=1, keepdims=True).clip(min=1)
        np.testing.assert_allclose(episode.infos["action_probabilities"], evenly)


def test_values_that_ignore_a_tight_turn_limit_are_not_called_exact():
    rules = load_rules("fleeting-foxes-mini", max_turns=1)
    name = export(rules, "greedy", games=1, action_values=True, reference_games=0)
    assert not about(minari.load_dataset(name))["action_values"]["exact"]


def test_asking_for_probabilities_changes_no_game_and_no_memory():
    rules, plain = "outfoxed-mini", {"games": 20, "reference_games": 0}
    export(rules, Normalised(), name="plain-v0", **plain)
    export(rules, Normalised(), name="asked-v0", probabilities=True, **plain)
    both = zip(minari.load_dataset("plain-v0"), minari.load_dataset("asked-v0"), strict=True)
    for unasked, asked in both:
        assert unasked.infos.keys() == {"action_mask", "seat"}
        assert np.array_equal(unasked.actions, asked.actions)
        masks = asked.infos["action_mask"][:-1]
        weights = masks * (1 + 9 * ((np.indices(masks.shape).sum(axis=0) + 1) % 2))
        expected = weights / weights.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(asked.infos["action_probabilities"][:-1], expected)


@pytest.mark.parametrize(
    ("agent", "arguments", "cause"),
    [
        (lambda observation, mask: mask.argmax(), {"probabilities": True}, "no probabilities"),
        (Restless(), {"probabilities": True}, "do not add up"),
        ("random", {"action_values": "optimal"}, "come from a ValuePolicy"),
        ("random", {"probabilities": "false"}, "probabilities should be True or False"),
        ("random", {"progress": "no"}, "progress should be True or False"),
        ("random", {"name": 7}, "looks like"),
        ("random", {"out": 7}, "out should be"),
        ("random", {"reference_games": 1}, "0, or 100 or more"),
    ],
)
def test_what_cannot_be_stored_is_refused(agent, arguments, cause):
    with pytest.raises(FoxError, match=cause):
        export("outfoxed-mini", agent, games=2, **arguments)
    assert not minari.list_local_datasets()


def test_a_mistake_is_found_before_any_solve(empty_cache):
    rules = "fleeting-foxes-mini"
    export(rules, "random", games=1, name="a-v0", reference_games=0)
    with pytest.raises(FoxError, match="never overwrites"):
        export(rules, "optimal", name="a-v0")
    with pytest.raises(FoxError, match="no probabilities"):
        export(rules, lambda observation, mask: mask.argmax(), probabilities=True)
    assert not empty_cache.exists()


def test_a_normalised_score_runs_from_random_to_perfect_play():
    rules = tiny_outfoxed()
    dataset = minari.load_dataset(export(rules, "detective", games=2))
    chances = np.array([exact_value(rules, "random").value, solve(rules).value])
    lowest, highest = minari.get_normalized_score(dataset, 2 * chances - 1)
    assert abs(lowest) < tolerance(chances[0], 12_000) / np.ptp(chances)
    assert highest == pytest.approx(1)
    kinds = {end: each["kind"] for end, each in about(dataset)["reference_scores"].items()}
    assert kinds == {"min": "estimate", "max": "optimum"}


@pytest.mark.parametrize(("changes", "kind"), [({}, "optimum"), ({"max_turns": 2}, "estimate")])
def test_the_top_score_is_the_mean_return_of_perfect_episodes(changes, kind):
    """Many of these races end before a late seat's turn, and are no episode."""
    rules = tiny_race(track=".....", hen_start=3, fox_die=[1, 2, 3], **changes)
    dataset = minari.load_dataset(export(rules, "random", games=2))
    highest, games = about(dataset)["reference_scores"]["max"], 20_000
    assert (highest["kind"], highest["standard_error"] > 0) == (kind, True)

    envs = AddActionValues(gymnasium.make_vec(gymnasium_id(rules), games, rules=rules))
    infos, returns, going = envs.reset(seed=0)[1], np.zeros(games), np.ones(games, bool)
    while going.any():
        best = np.nan_to_num(infos["action_values"], nan=-1).argmax(axis=1)
        _, rewards, terminated, truncated, infos = envs.step(best)
        returns += rewards * going
        going &= ~(terminated | truncated)
    four_errors = 4 * np.hypot(highest["standard_error"], returns.std() / games**0.5)
    assert dataset.storage.metadata["ref_max_score"] == pytest.approx(
        returns.mean(), abs=four_errors
    )
    assert abs(2 * solve(rules).value - 1 - returns.mean()) > four_errors


@pytest.mark.parametrize(
    ("preset", "kind"), [("outfoxed", "upper_bound"), ("fleeting-foxes-long", "optimum")]
)
def test_a_dear_presets_top_score_is_the_shipped_figure(preset, kind, empty_cache):
    name = export(preset, "random", games=2, reference_games=100)
    highest = about(minari.load_dataset(name))["reference_scores"]["max"]
    best = evaluate(preset, "random", games=4).reference
    assert (highest["kind"], highest["score"]) == (kind, pytest.approx(2 * best.value - 1))
    assert not empty_cache.exists()


def test_unsolved_rules_get_estimates_that_no_seed_changes():
    rules = load_rules("outfoxed", max_turns=99)

    def scores(seed):
        name = f"a-v{seed}"
        export(rules, "random", games=2, seed=seed, name=name, reference_games=100)
        return about(minari.load_dataset(name))["reference_scores"]

    first = scores(0)
    assert first == scores(1)
    assert [first["max"][key] for key in ("kind", "agent", "games")] == ["estimate", "planner", 100]


def test_an_opponent_of_the_users_plays_no_games_unasked():
    rules, opponent = "fleeting-foxes-mini", lambda observation, mask: mask.argmax()
    dataset = minari.load_dataset(export(rules, "random", opponent=opponent, games=2))
    assert about(dataset)["reference_scores"] is None
    assert "ref_max_score" not in dataset.storage.metadata
