import collections
import gzip
import hashlib
import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest

from fox_agents import PayAdvantage
from fox_envs import FoxError, Policy, Reply, State, TextPolicy, family, load_rules, score_reply
from fox_envs.adapters.text_env import FoxTextEnv
from fox_train import puzzles, score_puzzles
from fox_train.evaluation.intervals import of_ratio
from fox_train.puzzle_sets import making
from fox_train.puzzle_sets.files import standard_file
from support.small_rules import tiny_outfoxed

RULES = "fleeting-foxes-mini"
SMALL = {
    "prompt": "Which?",
    "moves": [
        {"number": 1, "name": "search", "value": 0.5},
        {"number": 2, "name": "reveal", "value": 0.75},
    ],
}


@pytest.fixture(scope="module")
def standard():
    return puzzles("standard")


def values_of(puzzle):
    return np.array([move["value"] for move in puzzle["moves"]])


def state_of(puzzle):
    return State.restore(json.loads(puzzle["state"]))


def check_against_pay_advantage(puzzle, **seats):
    state = state_of(puzzle)
    env = PayAdvantage(FoxTextEnv(state.rules, **seats))
    for reply in ["Hmm", *(f"Answer: {move['number']}" for move in puzzle["moves"])]:
        env.reset(seed=0)
        assert env.unwrapped.set_state(state) == puzzle["prompt"]
        _, paid, *_, info = env.step(reply)
        assert info["exact_values"]
        assert score_reply(puzzle, reply) == pytest.approx(paid, abs=1e-5)


@pytest.mark.parametrize(
    ("rules", "seats"),
    [
        (RULES, {}),
        (RULES, {"opponent": "random"}),
        ("outfoxed-mini", {}),
        ("outfoxed-mini", {"partner": "detective"}),
        ("race-tracks:test:2", {}),
    ],
)
def test_a_puzzle_is_a_position_of_the_text_environment(rules, seats):
    made = puzzles(rules, 12, **seats)
    assert json.loads(json.dumps(made)) == made
    for puzzle in made:
        check_against_pay_advantage(puzzle, **seats)
    (optimal,) = score_puzzles(made, "optimal", scripts=False).results
    assert (optimal.score, optimal.puzzles) == (1, 12)


@pytest.mark.parametrize("rules", [RULES, "outfoxed-mini"])
def test_puzzles_are_seeded_distinct_and_never_tied(rules):
    made = puzzles(rules, 300, seed=1)
    assert made == puzzles(rules, 300, seed=1) != puzzles(rules, 300, seed=2)
    assert len({re.sub(r"Turn \d+", "", each["prompt"]) for each in made}) == 300
    for puzzle in made:
        behind = values_of(puzzle).max() - values_of(puzzle)
        lead = behind[behind > 1e-6].min()
        assert (
            puzzle["difficulty"] == ["hard", "medium", "easy"][int(lead >= 0.01) + (lead >= 0.05)]
        )
    assert len({each["kind"] for each in made}) > 3


def test_a_kind_names_what_there_is_to_get_wrong(standard):
    for puzzle in standard:
        best = max(puzzle["moves"], key=lambda move: move["value"])
        if puzzle["kind"] == "missed catch":
            assert best["value"] == pytest.approx(1, abs=1e-5)
        if puzzle["kind"] == "accused too late":
            assert best["name"].startswith("accuse")
        assert (puzzle["kind"] == "poor route") == best["name"].startswith("move to")


def test_the_training_split_is_endless_and_is_not_held_out(monkeypatch):
    monkeypatch.setattr(making, "_RULE_SETS_A_PAGE", 2)
    endless = [*itertools.islice(puzzles("race-tracks:train", seed=3), 40)]
    assert endless[:5] == puzzles("race-tracks:train", 5, seed=3)
    assert len({each["id"] for each in endless}) == 40
    held_out = {rules.hash for rules in family("race-tracks", "test")}
    met = {each["rules_hash"] for each in endless}
    assert len(met) > 2
    assert not met & held_out


def test_a_list_shares_its_puzzles_evenly():
    made = puzzles("race-tracks:test:3", 10)
    assert sorted(collections.Counter(each["rules_hash"] for each in made).values()) == [3, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rules": "outfoxed"}, "GB of memory"),
        ({"rules": "outfoxed-memory"}, "from memory"),
        ({"rules": tiny_outfoxed(board="aS", track_length=1), "count": 10**6}, "gave only"),
        ({"rules": load_rules(RULES, max_turns=2)}, "max_turns"),
        ({"rules": RULES, "opponent": "pool:greedy,random"}, "no values are exact"),
        ({"rules": "standard", "seed": 1}, "fixed set"),
        ({"rules": RULES, "count": 0}, "count should be"),
    ],
)
def test_what_gives_no_exact_puzzles_is_refused(arguments, message):
    with pytest.raises(FoxError, match=message):
        puzzles(**arguments)


@pytest.mark.parametrize(
    ("reply", "advantage"),
    [
        ("Answer: 2", 0),
        ("<think>Answer: 2</think> **Answer:** search", -0.25),
        (Reply("1"), -0.25),
        ("Answer: 3", -0.75),
        (None, -0.75),
    ],
)
def test_a_reply_scores_its_advantage(reply, advantage):
    assert score_reply(SMALL, reply) == advantage


def test_scoring_a_reply_loads_no_game_solver_or_torch():
    code = (
        f"import sys, fox_envs; assert fox_envs.score_reply({SMALL}, '1') == -0.25; "
        "heavy = 'torch', 'fox_agents', 'fox_envs.games.'; "
        "print([name for name in sys.modules if name.startswith(heavy)])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_standard_set_never_changes(standard):
    content = gzip.decompress(standard_file("standard-v1").read_bytes())
    assert hashlib.sha256(content).hexdigest()[:16] == "7a0cd25d837aeb09"
    assert standard == puzzles("standard-v1")


def test_the_standard_set_is_short_balanced_and_held_out(standard):
    sorts = collections.Counter((each["game"], each["difficulty"]) for each in standard)
    assert [*sorts.values()] == [100] * 6
    assert len({each["prompt"] for each in standard}) == 600
    assert max(len(each["moves"]) for each in standard) <= 12
    assert max(len(each["prompt"]) for each in standard) < 2500
    held_out = [*family("race-tracks", "test"), *family("outfoxed-boards", "test")]
    assert {each["rules_hash"] for each in standard} <= {rules.hash for rules in held_out}


def test_no_shortcut_scores(standard):
    def listed(prompt):
        return prompt.rpartition("Legal moves:\n")[2].partition("\n\n")[0].splitlines()

    def with_word(word):
        return lambda prompt: next((each for each in listed(prompt) if word in each), "")

    ways = {"first": lambda prompt: listed(prompt)[0], "last": lambda prompt: listed(prompt)[-1]}
    ways |= {f"{n}": lambda prompt, n=n: f"Answer: {n}" for n in range(5)}
    ways |= {word: with_word(word) for word in ("search", "reveal", "accuse", "paw", "player 0")}
    agents = {name: TextPolicy(way, retries=0) for name, way in ways.items()}
    for result in score_puzzles(standard, agents, scripts=False).results:
        assert result.replies.unreadable < 590
        assert max(abs(part.score) for part in (result, *result.by_game)) <= 0.02, result.agent


@pytest.mark.slow
def test_the_standard_values_are_those_of_perfect_play(standard):
    for puzzle in sorted(standard, key=lambda each: each["rules_hash"]):
        check_against_pay_advantage(puzzle)
    optimal, strongest, reference, random = score_puzzles("standard", "optimal").results
    assert optimal.score == 1 > strongest.score > reference.score > random.score == 0


class Dice(Policy):
    """Random play that gives no probabilities."""

    def act(self, decisions):
        legal = decisions.masks.cumsum(axis=1)
        return (legal > decisions.random[:, None] * legal[:, -1:]).argmax(axis=1)


def test_random_play_scores_nothing():
    drawn, exact = score_puzzles(puzzles(RULES, 400), [Dice(), "random"], scripts=False).results
    assert drawn.ci95[0] < exact.score == 0 < drawn.ci95[1]
    assert drawn.score != 0


def test_no_readable_reply_is_a_random_move():
    scores = score_puzzles(pandas.DataFrame([SMALL, SMALL]), TextPolicy(lambda prompt: "Hmm"))
    (mute,) = scores.results
    assert (mute.score, mute.unanswered, mute.replies.total) == (0, 2, 4)
    assert "2 of 2 puzzles got no readable reply" in str(scores)


def test_a_function_of_a_prompt_is_told_what_it_needs():
    with pytest.raises(FoxError, match="TextPolicy"):
        score_puzzles(puzzles(RULES, 2), lambda prompt: "Answer: 1")


def test_a_score_is_the_share_of_a_random_moves_loss_that_is_saved(tmp_path):
    made = puzzles("outfoxed-mini", 60)
    reader = TextPolicy(lambda prompt: "Answer: 2", name="two")
    found = score_puzzles(made, reader, out=tmp_path, explain=3).results[0]

    def score(some):
        at_random = sum(values_of(each).max() - values_of(each).mean() for each in some)
        return 1 + sum(score_reply(each, "Answer: 2") for each in some) / at_random

    assert found.score == pytest.approx(score(made), abs=1e-4)
    for key, parts in ("kind", found.by_kind), ("difficulty", found.by_difficulty):
        assert sum(part.puzzles for part in parts) == 60
        for part in parts:
            alike = [each for each in made if each[key] == part.name]
            assert part.score == pytest.approx(score(alike), abs=1e-3)
    worst = min(score_reply(each, "2") for each in made)
    assert (found.costliest[0].loss, found.costliest[0].reply) == (-worst, "Answer: 2")
    calls = map(json.loads, (tmp_path / "agent-0.jsonl").read_bytes().splitlines())
    assert np.mean([call["loss"] for call in calls]) == pytest.approx(found.loss)


@pytest.mark.parametrize("count", [20, 100, 600])
@pytest.mark.parametrize("careless", [0.01, 0.1, 0.4, 1])
def test_the_interval_covers_the_true_score(standard, count, careless):
    """1,000 sets measure a coverage to within 1.5 points."""
    luck, losses = np.random.default_rng(0), [values_of(p).max() - values_of(p) for p in standard]
    usual, worst = (np.array([*map(how, losses)]) for how in (np.mean, np.max))
    moves = np.array([np.resize(each, 27720) for each in losses])  # a multiple of every length
    covered = 0
    for rows in luck.integers(0, 600, (1000, count)):
        lost = moves[rows, luck.integers(0, 27720, count)] * (luck.random(count) < careless)
        _, (low, high) = of_ratio(lost, usual[rows], worst[rows])
        covered += low <= careless <= high
    assert covered >= 930


def test_an_agent_is_scored_on_the_games_that_it_plays(standard):
    scores = score_puzzles(standard[:10], "greedy")
    races = sum(each["game"] == "fleeting-foxes" for each in standard[:10])
    names = "greedy", "lookahead + planner", "greedy + detective", "random"
    counts = [(each.agent, each.puzzles) for each in scores.results]
    assert counts == [*zip(names, (races, 10, 10, 10), strict=True)]
    assert "greedy plays only fleeting-foxes" in str(scores)


def test_the_commands_write_and_score_a_file(fox):
    assert fox("puzzles", RULES, "--count", 20, "--seed", 4, "--out", "set.jsonl")[0] == 0
    text = Path("set.jsonl").read_text()
    assert [*map(json.loads, text.splitlines())] == puzzles(RULES, 20, 4)
    assert fox("puzzles", RULES, "--count", 20, "--seed", 4)[1] == text
    scored = json.loads(fox("eval", "set.jsonl", "--agent", "champion", "--json")[1])["results"]
    assert [each["agent"] for each in scored] == ["champion", "lookahead", "greedy", "random"]
    assert not Path("evals").exists()
    for encoding in ("utf-8-sig", "utf-16"):
        Path("saved.jsonl").write_bytes(f"{text}\n".replace("\n", "\r\n").encode(encoding))
        again = fox("eval", "saved.jsonl", "--agent", "champion", "--json")[1]
        assert json.loads(again)["results"] == scored
    assert "--games is for games" in fox("eval", "set.jsonl", "--games", 5)[2]


def test_only_a_file_of_puzzles_is_replaced(fox):
    Path("notes.jsonl").write_text(notes := '{"prompt": "mine"}\n')
    assert "so it stays" in fox("puzzles", "standard", "--out", "notes.jsonl")[2]
    assert Path("notes.jsonl").read_text() == notes
    assert [fox("puzzles", "standard", "--out", "set.jsonl")[0] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there is no puzzle"),
        (json.dumps(SMALL) + '\n{"prompt": "Wh', "line 2: not one whole puzzle"),
        ("[1]", "line 1: a puzzle is an object"),
        (json.dumps({"prompt": "Which?"}), "line 1: moves: is missing"),
        (json.dumps(SMALL).replace("0.75", "NaN"), "value"),
        (json.dumps(SMALL).replace("0.75", "0.5"), "a higher value"),
        (json.dumps(SMALL | {"version": 2}), "upgrade fox-envs"),
        (json.dumps(SMALL), "only a player in words"),
    ],
)
def test_a_faulty_file_is_told(fox, content, message):
    Path("set.jsonl").write_text(content)
    status, _, err = fox("eval", "set.jsonl", "--agent", "random")
    assert (status, message in err) == (2, True)


def test_a_reader_needs_only_prompts_and_moves(fox):
    Path("set.jsonl").write_text(json.dumps(SMALL | {"mine": 1}))
    Path("revealer.py").write_text("import fox_envs\nit = fox_envs.TextPolicy(lambda _: 'reveal')")
    _, out, _ = fox("eval", "set.jsonl", "--agent", "revealer:it", "--json")
    assert [(each["agent"], each["score"]) for each in json.loads(out)["results"]] == [
        ("revealer:it", 1)
    ]
