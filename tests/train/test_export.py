import minari
import pytest

from fox_agents import load_agent
from fox_envs import FoxError, load_rules
from fox_train import export
from support.adapters import Restless
from support.datasets import assert_replays
from support.names import marked_up_rules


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
    dataset = minari.load_dataset(export(rules, Restless(), games=12))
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
    with pytest.raises(FoxError, match="unknown baseline"):
        minari.load_dataset(name).recover_environment()


def test_seeds_choose_the_games():
    def openings(seed, name):
        dataset = minari.load_dataset(export("outfoxed", "random", games=20, seed=seed, name=name))
        return {episode.observations.tobytes() for episode in dataset}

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
