"""Evaluation, training, replay and export each take every kind of task, or refuse it clearly."""

import csv
import json
from typing import NamedTuple

import minari
import pytest

from fox_agents import load_agent
from fox_envs.rule_lists import load_rule_sets
from fox_train import resume
from fox_train.classroom.match import Match
from support.datasets import assert_replays
from support.runs import BRIEF
from support.small_rules import OPEN_RACE, tiny_outfoxed, tiny_race

RACES = [tiny_race(players=2, track=track) for track in (".E..", "...H", "....")]
BOARDS = [tiny_outfoxed(board=board, from_memory=True) for board in ("a...Sb", "aS...b")]
GAMES = 12


class Kind(NamedTuple):
    rules: object
    opponent: str | None = None
    partners: tuple[str, ...] = ()

    @property
    def flags(self):
        opponent = [f"--opponent={self.opponent}"] * bool(self.opponent)
        return opponent + [f"--partner={each}" for each in self.partners]

    @property
    def others(self):
        return ", ".join(self.partners) or self.opponent

    @property
    def is_pooled(self):
        return "pool:" in (self.others or "")


KINDS = {
    "a rule set": Kind(tiny_outfoxed()),
    "a list": Kind(RACES, "greedy"),
    "an opponent": Kind(OPEN_RACE, "lookahead"),
    "partners": Kind(tiny_outfoxed(players=3), partners=("cautious", "random")),
    "a pool of opponents": Kind(OPEN_RACE, "pool:greedy=3,random=1"),
    "a pool among partners": Kind(
        tiny_outfoxed(players=3), None, ("pool:cautious,random", "random")
    ),
    "a list and a pool": Kind(RACES, "pool:lookahead,random"),
    "a list and a partner, from memory": Kind(BOARDS, partners=("forgetful",)),
}


@pytest.fixture(params=KINDS)
def kind(request, tmp_path):
    found = KINDS[request.param]
    (tmp_path / "rules.yaml").write_text(load_rule_sets(found.rules).to_yaml())
    return found


def succeeds(fox, *arguments):
    status, printed, errors = fox(*arguments)
    assert status == 0, errors
    return printed


def test_evaluation_names_the_others_and_gives_a_regret(fox, kind):
    found = json.loads(succeeds(fox, "eval", "rules.yaml", *kind.flags, "--games=60", "--json"))
    assert found["rules_hash"] == load_rule_sets(kind.rules).hash
    assert found["partner" if kind.partners else "opponent"] == kind.others
    assert found["reference"]["kind"] == ("upper_bound" if kind.is_pooled else "optimum")
    assert all(each["regret"] is not None for each in found["results"])


def test_a_replay_is_the_game_that_was_evaluated(fox, kind, tmp_path):
    table = "rules.yaml", *kind.flags, "--agent=random", "--seed=5"
    succeeds(fox, "eval", *table, f"--games={GAMES}", "--csv=games.csv")
    with (tmp_path / "games.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len({row["outcome"] for row in rows}) > 1
    for row in rows:
        chosen = f"--game={row['game']}", f"--rule-set={row.get('rule_set', 0)}"
        succeeds(fox, "replay", *table, *chosen, f"--out={row['game']}.json")
        ended = Match.load(tmp_path / f"{row['game']}.json").state
        assert ended.outcome(int(row["seat"])) == row["outcome"]
    assert (" drew " in succeeds(fox, "replay", *table).partition("\n")[0]) == kind.is_pooled


def test_an_export_holds_the_episodes_of_its_environment(fox, kind, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    options = "--name=games-v0", f"--games={GAMES}", "--reference-games=200", "--action-values"
    succeeds(fox, "export", "rules.yaml", *kind.flags, "--agent=random", *options)
    dataset = minari.load_dataset("games-v0")
    others = {"partner": [load_agent(each, kind.rules) for each in kind.partners]}
    if kind.opponent:
        others = {"opponent": load_agent(kind.opponent, kind.rules)}
    assert_replays(dataset, dataset.recover_environment(illegal="raise", **others))
    about = dataset.storage.metadata["fox_envs"]
    assert about["action_values"]["exact"] != kind.is_pooled
    best = about["reference_scores"]["max"]
    assert best["kind"] == ("upper_bound" if kind.is_pooled else "optimum")
    assert all(("rule_set" in each.infos) == isinstance(kind.rules, list) for each in dataset)


@pytest.mark.parametrize("algorithm", BRIEF)
def test_training_keeps_its_task_in_the_run(fox, kind, algorithm, tmp_path):
    (tmp_path / "recipe.yaml").write_text(json.dumps(BRIEF[algorithm]))
    status, _, errors = fox("train", "rules.yaml", *kind.flags, "--config=recipe.yaml", "--out=run")
    if algorithm == "quick" and (isinstance(kind.rules, list) or kind.partners):
        assert (status, errors.count("\n")) == (2, 1)
        assert "quick" in errors
        assert not (tmp_path / "run").exists()
        return
    assert status == 0, errors
    closing = resume(tmp_path / "run").evaluation
    assert closing.others == kind.others
    assert closing.reference.kind == ("upper_bound" if kind.is_pooled else "optimum")


@pytest.mark.parametrize("command", ["eval", "replay", "export"])
def test_only_training_takes_a_split_without_end(fox, command):
    status, _, errors = fox(command, "race-tracks:train")
    assert status == 2
    assert "has no end; take some" in errors
