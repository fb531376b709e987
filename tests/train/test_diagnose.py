import csv
import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from fox_agents import Pool, solve
from fox_envs import Dealer, Decisions, FoxError, Policy, State, TextPolicy, load_rules
from fox_train import diagnose, evaluate
from fox_train.diagnosis.side_by_side import SideBySide
from fox_train.evaluation import contest
from support.small_rules import OPEN_RACE, tiny_outfoxed

RACE, OUTFOXED = "fleeting-foxes-mini", "outfoxed-mini"
TRACKS = [load_rules(RACE), load_rules(RACE, track="..E....E..")]


@pytest.fixture(scope="module")
def found():
    return diagnose(RACE, "random", games=5000, seed=3)


@pytest.mark.parametrize(
    ("rules", "agent", "others"),
    [
        (RACE, "greedy", {"opponent": "random"}),
        (OUTFOXED, "cautious", {}),
        (tiny_outfoxed(), "random", {"partner": "detective"}),
        (TRACKS, "random", {}),
    ],
)
@pytest.mark.parametrize("games", [8, 1000])
def test_the_regret_is_evaluates_and_every_split_adds_up_to_it(rules, agent, others, games):
    found = diagnose(rules, agent, games=games, seed=1, **others)
    (result,) = evaluate(rules, agent, games=games, seed=1, **others).results
    assert (found.regret, found.regret_ci95) == (result.regret, result.regret_ci95)
    assert found.result.wins == result.wins
    whole = found.breakdown
    for parts in whole.by_kind, whole.by_stage, whole.by_size:
        assert sum(part.regret for part in parts) == pytest.approx(found.regret, abs=1e-12)
        assert all(part.ci95[0] <= part.regret <= part.ci95[1] for part in parts)
    assert found.decisions["loss"].sum() / games == pytest.approx(found.regret, abs=1e-12)


def test_pandas_gives_the_same_tables(found):
    frame, whole = pd.DataFrame(found.decisions), found.breakdown
    mistakes = frame[frame.loss > 0]
    assert (frame.kind == "").equals(frame.loss == 0)
    assert (mistakes.groupby("kind").loss.sum() / 5000).to_dict() == pytest.approx(found.by_kind)
    stages = pd.cut(mistakes.turn, [0, 2, 4, 8, 16, 32, np.inf])
    sizes = pd.cut(mistakes.loss, [0, 0.001, 0.01, 0.1, np.inf], right=False)
    for groups, parts in (stages, whole.by_stage), (sizes, whole.by_size):
        losses = mistakes.groupby(groups, observed=False).loss
        assert losses.size().tolist() == [part.mistakes for part in parts]
        assert (losses.sum() / 5000).tolist() == pytest.approx([part.regret for part in parts])
    assert (frame[frame.legal_moves > 1].loss == 0).mean() == pytest.approx(whole.best_moves)
    assert frame.step.equals(frame.groupby("game").cumcount())


def test_a_typical_mistake_has_about_the_median_loss_of_its_kind(found):
    for part in found.breakdown.by_kind:
        losses = np.sort(found.decisions["loss"][found.decisions["kind"] == part.name])
        median = losses[np.searchsorted(losses.cumsum(), losses.sum() / 2)]
        assert part.typical.loss == pytest.approx(median, rel=0.2)
        assert str(found.state(part.typical)) == part.typical.position


def test_the_parts_intervals_cover_their_truth():
    """Of 100 seeds, 95 should. Fewer than 88 would happen once in 700 tries."""
    truth = diagnose(OPEN_RACE, "random", games=60_000, seed=1000).by_kind
    largest = max(truth, key=truth.get)
    parts = [
        part
        for seed in range(100)
        for part in diagnose(OPEN_RACE, "random", games=600, seed=seed).breakdown.by_kind
        if part.name == largest
    ]
    assert sum(part.ci95[0] < truth[largest] < part.ci95[1] for part in parts) >= 88
    assert np.mean([np.ptp(part.ci95) for part in parts]) < 6 * np.std([p.regret for p in parts])


def test_the_rows_are_the_games_that_a_dealer_gives():
    found, perfect = diagnose(OUTFOXED, "random", games=20, seed=2), solve(OUTFOXED).policy
    for row in pd.DataFrame(found.decisions).itertuples():
        if row.step == 0:
            state, dealer = State(OUTFOXED), Dealer.of_evaluation(2, row.game)
            dealer.advance(state)
        assert found.state(row.Index).save() == found.state(row).save() == state.save()
        (values,) = perfect.action_values(Decisions.of([state]))
        assert row.loss == pytest.approx(np.nanmax(values) - values[row.action], abs=1e-6)
        assert row.best_win_chance == pytest.approx(values[row.best_action])
        assert (row.seat, row.legal_moves) == (state.player, len(state.legal_actions()))
        state.apply(row.action)
        dealer.advance(state)
        assert state.outcome(0) in (None, row.outcome)


@pytest.mark.parametrize(
    ("rules", "others"),
    [(TRACKS, {}), ([tiny_outfoxed(from_memory=True)] * 2, {"partner": "detective"})],
)
def test_a_row_of_the_csv_restores_its_position(rules, others, tmp_path):
    found = diagnose(rules, {"=mine": "random"}, games=12, **others)
    found.to_csv(path := tmp_path / "rows.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        as_text = list(csv.DictReader(file))
    assert len(as_text) == len(found.decisions["game"]) > 12
    assert as_text[0]["agent"] == "'=mine"
    for at, row in pd.read_csv(path).iterrows():
        own = rules[row["rule_set"]]
        expected = found.state(at).save()
        assert State.of_row(own, row).save() == State.of_row(own, as_text[at]).save() == expected
        assert expected["rules_hash"] == own.hash


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state_die": "x"}, "state_die should be a whole number"),
        ({"state_die": 300}, "does not fit"),
        ({"state_gap_0": 10**30}, "does not fit"),
        ({"state_gap_0": 200}, "not a position"),
    ],
)
def test_a_damaged_row_is_refused(found, change, message):
    row = {name: values[0] for name, values in found.decisions.items()}
    with pytest.raises(FoxError, match=message):
        State.of_row(RACE, row | change)
    with pytest.raises(FoxError, match="needs the column state_paws"):
        State.of_row(OUTFOXED, row)


def test_explain_gives_the_same_breakdown_in_any_batches_and_from_a_folder(tmp_path, monkeypatch):
    found = diagnose(RACE, "random", games=300)
    monkeypatch.setattr(contest, "BATCH_SIZE", 7)
    for _ in range(2):
        evaluation = evaluate(RACE, "random", games=300, explain=3, out=tmp_path / "kept")
        assert evaluation.results[0].breakdown == found.breakdown
    assert "by kind of mistake (exact)" in str(evaluation)
    stored = json.loads((tmp_path / "kept" / "result.json").read_text())["results"][0]
    assert stored["breakdown"] == json.loads(json.dumps(dataclasses.asdict(found.breakdown)))
    assert evaluate(RACE, "random", games=300).results[0].breakdown is None


def test_side_by_side_compares_as_evaluate_does():
    for agents in ("greedy", "greedy"), ("lookahead", "greedy"):
        named = dict(zip("AB", agents, strict=True))
        found = [
            diagnose(RACE, {name: agent}, games=400, critic=False) for name, agent in named.items()
        ]
        (sentence,) = SideBySide(found).comparisons()
        assert sentence in str(evaluate(RACE, named, games=400))


def test_a_csv_that_the_user_added_to_is_not_replaced(tmp_path):
    found = diagnose([OPEN_RACE] * 2, "lookahead", games=6)
    for _ in range(2):
        path = found.save(tmp_path).with_name("decisions.csv")
    pd.read_csv(path).assign(mine=1).to_csv(path, index=False)
    with pytest.raises(FoxError, match="so it stays"):
        found.save(tmp_path)
    assert pd.read_csv(path).mine.all()


def test_only_the_first_games_are_judged(monkeypatch):
    monkeypatch.setattr(contest, "JUDGED_GAMES", 40)
    found = diagnose(TRACKS, "random", games=200)
    assert found.breakdown.games == 80
    assert set(found.decisions["game"]) <= {*range(40), *range(100, 140)}
    assert found.breakdown.lost == pytest.approx(found.decisions["loss"].sum() / 80)


@pytest.mark.parametrize(
    ("rules", "others"), [("outfoxed", {}), (RACE, {"opponent": Pool(["greedy", "random"])})]
)
def test_without_a_table_it_says_that_it_estimates(rules, others):
    found = diagnose(rules, "random", games=20, **others)
    assert not found.breakdown.exact
    assert found.regret == evaluate(rules, "random", games=20, **others).results[0].regret
    assert sum(found.by_kind.values()) == pytest.approx(found.breakdown.lost)
    for words in "(estimated)", "Without an exact table", ", as estimated; its regret comes from":
        assert words in str(found)


def test_a_forfeit_is_a_kind_of_its_own():
    found = diagnose(OUTFOXED, TextPolicy(lambda prompt: "Hm."), games=2)
    assert found.by_kind["forfeit"] == pytest.approx(found.regret)
    assert found.decisions["outcome"].tolist() == ["forfeit"] * 2
    assert found.breakdown.by_kind[-1].typical.chosen == "forfeit"


def test_perfect_play_makes_no_mistake():
    found = diagnose(OPEN_RACE, "optimal", games=30)
    assert (found.regret, found.breakdown.best_moves) == (0, 1)
    assert "No mistakes were found." in str(found)
    assert found.critic.rmse < 1e-6


def test_a_batch_may_end_before_the_agents_turn(monkeypatch):
    rules = load_rules(OPEN_RACE, hen_start=1)
    monkeypatch.setattr(contest, "BATCH_SIZE", 1)
    found = diagnose(rules, "optimal", games=6)
    assert found.decisions["game"].tolist() == [0, 3]


def test_a_game_cut_short_has_losses_and_no_regret():
    found = diagnose(load_rules(RACE, max_turns=2), "random", games=50)
    assert found.regret is None
    assert found.breakdown.lost > 0
    assert "max_turns" in str(found)


def test_bad_arguments_and_an_agents_error():
    class Broken(Policy):
        def act(self, decisions):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        diagnose(RACE, Broken())
    with pytest.raises(FoxError, match="takes one agent"):
        diagnose(RACE, ["greedy", "random"])
    with pytest.raises(FoxError, match="games"):
        diagnose(RACE, "greedy", games=0)
