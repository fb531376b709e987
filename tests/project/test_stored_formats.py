"""What users stored with a release opens, whole, in every later one.

The files in tests/stored/N are of format N. Never write them again: add a folder.
"""

import csv
import json
import shutil
from pathlib import Path

import gymnasium
import minari
import numpy as np
import pytest
import yaml

from fox_agents import load_weights
from fox_agents.trained.tensors import read_tensors
from fox_envs import FoxError, State, load_rules
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_train import diagnose, evaluate, load_recipe, resume, score_puzzles, scores
from fox_train.classroom.match import Match
from fox_train.reports.standard.scoring import read_report
from fox_train.runs.defaults import first_defaults_for
from fox_train.runs.recipe_files import stored_recipe
from fox_train.runs.run_folder import describe_run
from fox_train.sweeps.earlier_runs import placed
from fox_train.sweeps.plan import Job, plan
from support.datasets import assert_replays

STORED = Path(__file__).parents[1] / "stored" / "1"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())


def written(name):
    return yaml.safe_load((STORED / name).read_bytes())


def each(kind):
    return pytest.mark.parametrize(("name", "expected"), EXPECTED[kind].items(), ids=EXPECTED[kind])


@each("rules hash")
def test_rules(name, expected):
    rules = load_rules(STORED / name)
    assert written(name).items() <= rules.to_dict().items()
    assert rules.hash == expected


def test_a_diagnosis_restores_its_positions_and_its_losses():
    figures = json.loads((STORED / "diagnosis" / "diagnosis.json").read_bytes())
    with (STORED / "diagnosis" / "decisions.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {(int(row["game"]), int(row["step"])): row for row in csv.DictReader(file)}
    typical = [part["typical"] for part in figures["results"][0]["breakdown"]["by_kind"]]
    assert any(typical)
    for mistake in filter(None, typical):
        row = rows[mistake["game"], mistake["step"]]
        assert str(State.of_row(figures["rules"], row)) == mistake["position"]
        assert (row["kind"], float(row["loss"])) == (mistake["kind"], mistake["loss"])


def test_an_explained_evaluation_keeps_its_kinds_of_mistake(tmp_path):
    folder = shutil.copytree(STORED / "explained-evaluation", tmp_path / "folder")
    (stored,) = json.loads((folder / "result.json").read_bytes())["results"]
    again = evaluate("fleeting-foxes-mini", "random", games=4, explain=1, out=folder)
    found = json.loads(json.dumps(again.to_dict()))["results"][0]["breakdown"]
    for typical in filter(None, (part["typical"] for part in found["by_kind"])):
        assert (typical.pop("reply"), typical.pop("reasoning")) == (None, None)
    assert found == stored["breakdown"]


def test_a_recipe():
    recipe = load_recipe("fleeting-foxes", STORED / "recipe.yaml")
    assert written("recipe.yaml").items() <= recipe.to_dict().items()


@pytest.mark.filterwarnings("ignore:quick has replaced values")
def test_a_sweep_finds_the_folders_of_its_runs(tmp_path):
    jobs = plan(STORED / "sweep.yaml")
    for job, name in zip(jobs, EXPECTED["sweep folders"], strict=True):
        defaults = first_defaults_for(job.rule_sets, job.asked["algorithm"]).keys
        describe_run(tmp_path / name, job.rule_sets, stored_recipe(defaults | job.asked))
        (tmp_path / name / "run.json").write_text('{"version": 1}')
    assert [folder.name for folder in placed(jobs, tmp_path)] == EXPECTED["sweep folders"]


@each("default recipes")
def test_the_first_defaults_are_those_that_named_the_folders(name, expected):
    rules = load_rules(name)
    rival = {"opponent": "greedy"} if rules.game == "fleeting-foxes" else {}
    for algorithm, digest in expected.items():
        keys = (
            first_defaults_for(RuleSets([rules]), algorithm).keys | rival | {"algorithm": algorithm}
        )
        assert Job(RuleSets([rules]), stored_recipe(keys)).name.split("-")[-2] == digest


@each("legal actions")
def test_a_saved_state(name, expected):
    saved = json.loads((STORED / name).read_bytes())
    state = State.restore(saved)
    assert saved["state"].items() <= state.save()["state"].items()
    assert state.legal_actions() == expected


@each("turns and outcome")
def test_a_game_record(name, expected):
    state = Match.load(STORED / name).state
    assert [state.save()["state"]["turns"], state.outcome(0)] == expected


@each("wins of 200")
def test_weights(name, expected):
    agent = load_weights(STORED / name)
    assert agent.tensors().keys() == read_tensors(STORED / name, "weights file")[1].keys()
    (result,) = evaluate(agent.rules, agent, games=200, regret=False).results
    # Another processor may round a near tie the other way.
    assert result.wins == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("folder", sorted((STORED / "stopped").iterdir()), ids=lambda at: at.name)
def test_a_checkpoint_resumes(folder, tmp_path):
    run = resume(shutil.copytree(folder, tmp_path / "run"))
    before, after = (json.loads((at / "curve.json").read_bytes()) for at in (folder, run.folder))
    assert after["points"][:-1] == before["points"]
    assert [point["steps"] for point in after["points"]] == [0, 512, 1024]


def test_a_dataset_recovers_its_environment_and_replays(tmp_path):
    dataset = minari.MinariDataset(shutil.copytree(STORED / "dataset", tmp_path / "data"))
    assert dataset.total_episodes == 1
    assert_replays(dataset, dataset.recover_environment(illegal="raise"))
    assert gymnasium.make_vec(dataset.env_spec, 2).reset()[0].shape[0] == 2


def test_results(fox, tmp_path):
    rate = json.loads((STORED / "finished/run.json").read_bytes())["evaluation"]["results"][0][
        "win_rate"
    ]
    assert scores(STORED / "finished").by_method["maskable-ppo"].tolist() == [[rate]]
    assert f"| {rate:.2%} |" in fox("report", STORED / "report.json")[1]
    assert fox("plot", STORED / "tournament.json")[0] == 0
    assert (tmp_path / "plot.png").stat().st_size > 5000


def test_a_tracked_run():
    (result, *_) = written("tracked/run.json")["evaluation"]["results"]
    assert scores(STORED / "tracked").by_method["mine"].tolist() == [[result["win_rate"]]]


def test_an_archive(tmp_path):
    (run,) = (archive := json.loads((STORED / "archive.json").read_bytes()))["runs"]
    (result,) = run["facts"]["evaluation"]["results"]
    assert scores(STORED / "archive.json").by_method["q-learning"].tolist() == [
        [result["win_rate"]]
    ]
    run["rules"]["players"] = 9
    (tmp_path / "bad.json").write_text(json.dumps(archive))
    with pytest.raises(FoxError, match=f"bad.json, run '{run['name']}': players"):
        scores(tmp_path / "bad.json")


def test_a_list_of_rules():
    rule_sets = load_rule_sets(STORED / "rule-sets.yaml")
    assert (len(rule_sets), rule_sets.hash) == (3, EXPECTED["list hash"])


@pytest.mark.slow
@each("later runs")
def test_a_run_on_many_rule_sets_or_beside_partners(name, expected, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / "run")
    assert resume(folder).evaluation.rules.hash == expected["judged on"]
    assert scores(folder).tasks == [expected["task"]]
    recipe = {key: value for key, value in written(f"{name}/recipe.yaml").items() if key != "seed"}
    (job,) = plan({"rules": written(f"{name}/rules.yaml"), "recipe": recipe})
    begun = shutil.copytree(STORED / name, tmp_path / "sweep" / expected["sweep folder"])
    assert [*placed([job], begun.parent)] == [begun]


def test_an_evaluation_of_a_list_beside_partners_plays_nothing_again(tmp_path):
    def first_legal(observation, mask):
        raise AssertionError

    folder = shutil.copytree(STORED / "list-evaluation", tmp_path / "games")
    rules, agents = STORED / "rule-sets.yaml", {"mine": first_legal}
    again = evaluate(rules, agents, partner="cautious", games=60, out=folder)
    (before,) = written("list-evaluation/result.json")["results"]
    assert again.results[0].wins == before["wins"]
    assert again.results[0].regret == pytest.approx(before["regret"], abs=1e-6)


def test_the_scores_of_the_standard_benchmark():
    report, stored = read_report(STORED / "standard.json").to_dict(), written("standard.json")
    assert [report[key] for key in ("protocol", "steps", "versions")] == [
        stored[key] for key in ("protocol", "steps", "versions")
    ]
    assert report["tasks"] == [task | {"exploitability": None} for task in stored["tasks"]]
    methods = {(each["name"], each["shipped"]): each for each in report["methods"]}
    assert len(methods) == len(stored["methods"])
    for then in stored["methods"]:
        now = methods[then["name"], then["shipped"]]
        assert now["win_rates"] == then["win_rates"]
        np.testing.assert_allclose(now["scores"], then["scores"])
        assert now["iqm"] == pytest.approx(then["iqm"])


def test_stored_calls_give_their_games_again():
    folder = STORED / "evaluation-in-words"
    (stored,) = json.loads((folder / "result.json").read_bytes())["results"]
    found = diagnose(folder).to_dict()["results"][0]
    assert (found["wins"], found["replies"]) == (stored["wins"], stored["replies"])
    assert found["regret"] == pytest.approx(stored["regret"], abs=1e-5)


def test_puzzles():
    (optimal,) = score_puzzles(STORED / "puzzles.jsonl", "optimal", scripts=False).results
    assert (optimal.puzzles, optimal.score) == (3, 1)
