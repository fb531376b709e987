import functools
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

from fox_agents import MCTS, Network, save_weights
from fox_agents.system.files import InUseError, locked
from fox_envs import FoxError, load_rules
from fox_envs.catalog import load_game
from fox_envs.playing import play_out
from fox_train import evaluate
from fox_train.evaluation import contest, pace
from support.fallible import Cheat, Flaky

RACE = "fleeting-foxes-mini"
STORED = Path(__file__).parents[1] / "stored" / "1" / "evaluation"

#: `Flaky` is code without a name of its own.
go_on = functools.partial(evaluate, unchanged=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


@pytest.mark.parametrize("stop", [TimeoutError, KeyboardInterrupt])
@pytest.mark.parametrize("rules", [RACE, "outfoxed-mini"])
def test_going_on_gives_the_figures_of_an_unbroken_run(rules, stop, tmp_path, monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 48)
    monkeypatch.setattr(contest, "JUDGED_GAMES", 120)

    def run(agent, name, **more):
        agents, csv = ["random", agent, Cheat(None)], tmp_path / f"{name}.csv"
        return evaluate(rules, agents, games=200, explain=5, illegal="forfeit", csv=csv, **more)

    unbroken, out = run(Flaky(), "unbroken"), tmp_path / "out"
    for game in (3, 70, 150):
        with pytest.raises(stop):
            run(Flaky(game, stop), "broken", out=out, unchanged=True)
    assert not (out / "result.json").exists()
    assert run(last := Flaky(), "broken", out=out, unchanged=True) == unbroken
    assert 150 - 48 < min(last.games) <= 150
    assert all(result.adjusted.games == 120 and result.costliest for result in unbroken.results)
    assert (tmp_path / "broken.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
    result = json.loads((out / "result.json").read_bytes())
    assert result == json.loads(json.dumps(unbroken.to_dict()))

    before = contents(out)
    assert run(Flaky(199), "again", out=out, unchanged=True) == unbroken
    assert contents(out) == before


@pytest.mark.parametrize(("first", "then"), [(3, 1), (1, 3)])
def test_the_threads_may_change(first, then, tmp_path, monkeypatch):
    class Safe(Flaky):
        thread_safe = True

    monkeypatch.setattr(contest, "BATCH_SIZE", 20)
    with pytest.raises(TimeoutError):
        evaluate(RACE, Safe(95), games=200, explain=3, out=tmp_path, threads=first)
    resumed = go_on(RACE, Safe(), games=200, explain=3, out=tmp_path, threads=then)
    assert resumed == evaluate(RACE, Safe(), games=200, explain=3)


def test_a_networks_estimates_do_not_depend_on_the_batches(monkeypatch):
    def mistakes():
        evaluation = evaluate("fleeting-foxes-long", "random", games=40, explain=10)
        return evaluation.results[0].costliest

    whole = mistakes()
    assert [mistake.exact for mistake in whole] == [False] * 10
    monkeypatch.setattr(contest, "BATCH_SIZE", 1)
    assert mistakes() == whole


AGENT = """
import os, sys
from fox_envs import Policy
from fox_envs.scripted import RandomPolicy

class Hangs(Policy):
    def act(self, decisions):
        if "HANG" in os.environ and 100 in decisions.games:
            print("hanging", flush=True)
            sys.stdin.read()
        with open("asked", "a") as file:
            print(*decisions.games, file=file)
        return RandomPolicy().act(decisions)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_command_goes_on(name, fox, tmp_path, monkeypatch):
    (tmp_path / "hanging.py").write_text(AGENT)
    monkeypatch.syspath_prepend(tmp_path)
    line = f"eval {RACE} --agent greedy --agent hanging:Hangs --games 300 --explain --json".split()
    kept = [*line, "--out", "out", "--csv", "out/games.csv", "--unchanged"]
    with subprocess.Popen(
        [sys.executable, "-m", "fox_train", *kept],
        env={**os.environ, "HANG": "1"},
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        assert "hanging\n" in iter(child.stderr.readline, "")
        status, _, errors = fox(*kept)
        assert (status, "in use" in errors) == (2, True)
        child.send_signal(getattr(signal, name))
        assert ("the same command goes on" in child.stderr.read()) == (name == "SIGINT")
    assert child.returncode != 0

    def asked():
        numbers = set(map(int, Path("asked").read_text().split()))
        Path("asked").unlink()
        return numbers

    before, resumed, after = asked(), fox(*kept), asked()
    assert max(before) < min(after) <= 100
    assert resumed[:2] == (0, fox(*line, "--csv", "unbroken.csv")[1])
    assert Path("out/games.csv").read_bytes() == Path("unbroken.csv").read_bytes()
    assert json.loads(Path("out/result.json").read_bytes()) == json.loads(resumed[1])


@pytest.mark.parametrize(
    ("a_call", "a_row", "fewest", "most"), [(0, 1, 2, 12), (1, 0, 100, 600), (0, 1e-5, 100, 600)]
)
def test_batches_are_sized_by_time(a_call, a_row, fewest, most, tmp_path, monkeypatch):
    sizes, clock = [], types.SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    for module in (contest, play_out):
        monkeypatch.setattr(module, "time", clock)

    class Timed(Flaky):
        def act(self, decisions):
            sizes.append(len(decisions))
            clock.now += a_call + a_row * len(decisions)
            return super().act(decisions)

    evaluate(RACE, Timed(), games=600, regret=False, out=tmp_path)
    assert sizes[0] == 1
    assert fewest <= max(sizes) <= most


def test_batches_shrink_when_an_agent_slows_down():
    sizes = pace.Pace()
    for _ in range(5):
        sizes.note(sizes.size, 0.001, 10, 0.0001)
    assert sizes.size == 1024
    sizes.note(1024, 16 * pace.SECONDS, 10, 1.0)
    assert sizes.size == 64


@pytest.mark.parametrize("cut", [1, 2, 40])
def test_a_torn_last_write_is_played_again(cut, tmp_path):
    whole = evaluate(RACE, Flaky(), games=60, out=tmp_path)
    journal = tmp_path / "agent-0.games"
    journal.write_bytes(journal.read_bytes()[:-cut])
    assert go_on(RACE, again := Flaky(), games=60, out=tmp_path) == whole
    assert 0 < min(again.games) < 60
    assert go_on(RACE, Flaky(59), games=60, out=tmp_path) == whole


@pytest.mark.parametrize(
    "damage", [lambda line: line.replace(b'"lost": "', b'"lost": "AAAA'), lambda line: b""]
)
def test_a_damaged_or_missing_line_is_played_again_with_a_warning(damage, tmp_path):
    whole = evaluate(RACE, "random", games=60, out=tmp_path)
    first, second, *rest = (tmp_path / "agent-0.games").read_bytes().splitlines(keepends=True)
    (tmp_path / "agent-0.games").write_bytes(b"".join([first, damage(second), *rest]))
    with pytest.warns(UserWarning, match="damaged, so its games from 1 on"):
        assert evaluate(RACE, "random", games=60, out=tmp_path) == whole


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"rules": load_rules(RACE, max_turns=999)}, r"other rules \(max_turns\)"),
        ({"rules": "outfoxed-mini"}, r"other rules \(game\)"),
        ({"opponent": "random"}, "the opponent greedy, not random"),
        ({"seed": 1, "games": 22}, "seed 0, not 1; games 20, not 22"),
        ({"illegal": "forfeit"}, "illegal raise, not forfeit"),
        ({"explain": 2}, "explain 0, not 2"),
        ({"regret": False}, "the judge optimal, not none"),
        ({"agents": {"random": "greedy"}}, "settings of random have changed"),
        ({"agents": ["greedy", "greedy"]}, "two are called greedy"),
    ],
)
def test_other_settings_are_refused_by_name(change, named, tmp_path):
    settings = {"rules": RACE, "agents": "random", "games": 20, "out": tmp_path}
    evaluate(**settings)
    before = contents(tmp_path)
    with pytest.raises(FoxError, match=named):
        evaluate(**settings | change)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("role", ["agents", "opponent"])
def test_changed_weights_are_refused(role, tmp_path):
    game, file = load_game(RACE), tmp_path / "agent.safetensors"

    def run(bias):
        layer = np.zeros((game.action_count, game.layout.size)), np.full(game.action_count, bias)
        save_weights(Network(RACE, [layer], [], "relu"), file)
        sides = {"agents": "random", role: file}
        return evaluate(RACE, **sides, games=8, regret=False, out=tmp_path / "out")

    assert run(0) == run(0)
    with pytest.raises(FoxError, match=r"weights or settings.*changed"):
        run(1)


@pytest.mark.slow
def test_a_live_model_that_has_learnt_since_is_refused(tmp_path):
    import gymnasium
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.make("fox/FleetingFoxes-v0", rules=RACE), seed=0)
    first = evaluate(RACE, model, games=8, out=tmp_path)
    assert evaluate(RACE, model, games=8, out=tmp_path) == first
    model.policy.action_net.bias.data += 1
    with pytest.raises(FoxError, match="MaskablePPO have changed"):
        evaluate(RACE, model, games=8, out=tmp_path)


def test_an_agent_with_a_new_identity_plays_afresh_once_its_games_are_deleted(tmp_path):
    agent = Flaky()
    agent.identity = "prompt 1"
    evaluate(RACE, agent, games=8, out=tmp_path)
    agent.identity = "prompt 2"
    with pytest.raises(FoxError, match=r"delete .*agent-0\.games"):
        evaluate(RACE, agent, games=8, out=tmp_path)
    (tmp_path / "agent-0.games").unlink()
    assert evaluate(RACE, agent, games=8, out=tmp_path) == evaluate(RACE, agent, games=8)


def test_a_search_is_known_by_its_simulations():
    assert MCTS(5).identify() == MCTS(5).identify() != MCTS(6).identify()
    assert MCTS(guide=print).identify() != MCTS(guide=print, explore=0.5).identify()


def test_agents_may_join_leave_and_change_places(tmp_path):
    evaluate(RACE, Flaky(), games=40, out=tmp_path)
    for order in itertools.chain([["greedy"]], itertools.permutations(["greedy", "Flaky"])):
        kept = [Flaky(5) if name == "Flaky" else name for name in order]
        fresh = [Flaky() if name == "Flaky" else name for name in order]
        assert go_on(RACE, kept, games=40, out=tmp_path) == evaluate(RACE, fresh, games=40)


def test_a_folder_of_something_else_is_left_alone(tmp_path):
    (tmp_path / "result.json").write_text("mine")
    for out in (tmp_path, tmp_path / "result.json"):
        with pytest.raises(FoxError, match="something other than an evaluation"):
            evaluate(RACE, "random", games=8, out=out)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("result.json", "mine")
    ]


def test_a_start_that_was_cut_short_is_no_obstacle(tmp_path):
    (tmp_path / ".evaluation.json.fox-0a1b2c3d.tmp").mkdir()
    with locked(tmp_path), pytest.raises(InUseError):
        evaluate(RACE, "random", games=8, out=tmp_path)
    assert evaluate(RACE, "random", games=8, out=tmp_path).results[0].games == 8


@pytest.mark.parametrize(("text", "cause"), [('{"version": 2}', "upgrade"), ("{", "damaged")])
def test_unreadable_settings_are_refused(text, cause, tmp_path):
    (tmp_path / "evaluation.json").write_text(text)
    with pytest.raises(FoxError, match=cause):
        evaluate(RACE, "random", games=8, out=tmp_path)


def test_a_stored_folder_goes_on(tmp_path):
    """`random` had finished there, and `Flaky` had failed in the batch from game 5."""
    out = shutil.copytree(STORED, tmp_path / "out")
    settings = {"games": 12, "seed": 3, "explain": 1}
    resumed = go_on("outfoxed-mini", ["random", flaky := Flaky()], out=out, **settings)
    fresh = evaluate("outfoxed-mini", ["random", Flaky()], **settings)
    assert flaky.games == set(range(5, 12))
    assert (out / "agent-0.games").read_bytes() == (STORED / "agent-0.games").read_bytes()
    for kept, played in zip(resumed.results, fresh.results, strict=True):
        assert kept.outcomes == played.outcomes
        assert kept.adjusted.win_rate == pytest.approx(played.adjusted.win_rate)
        assert kept.costliest[0].loss == pytest.approx(played.costliest[0].loss)
