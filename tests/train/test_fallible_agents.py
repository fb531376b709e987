import csv
import json
import pickle
import sys

import numpy as np
import pytest

from fox_agents import load_agent, solve
from fox_envs import Dealer, Decisions, FoxError, IllegalActionError, Policy, State
from fox_train import evaluate
from fox_train.evaluation import contest
from support.fallible import Cheat, Flaky

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_one_failure_keeps_the_others_results(tmp_path, monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 20)
    agents = {
        "late": Flaky(50),
        "greedy": "greedy",
        "early": Flaky(0, KeyError),
        "random": "random",
    }
    with pytest.raises(TimeoutError, match="the agent late failed after 40 games") as raised:
        evaluate(RACE, agents, games=100, csv=tmp_path / "kept.csv")
    kept = raised.value.evaluation
    others = evaluate(RACE, ["greedy", "random"], games=100, csv=tmp_path / "others.csv")
    assert (kept.results, kept.differences) == (others.results, others.differences)
    assert (tmp_path / "kept.csv").read_bytes() == (tmp_path / "others.csv").read_bytes()
    assert raised.traceback[-1].path.name == "fallible.py"
    assert [(each.agent, each.raised_by, each.error) for each in kept.failures] == [
        ("late", "agent", "TimeoutError: no answer"),
        ("early", "agent", "KeyError: 'no answer'"),
    ]
    assert pickle.loads(pickle.dumps(raised.value)).evaluation == kept


def test_a_failure_of_the_opponent_is_not_blamed_on_the_agent():
    class Tires(Flaky):
        def act(self, decisions):
            self.fails_at = 0 if first.games and second.games else None
            return super().act(decisions)

    first, second = Flaky(), Flaky()
    with pytest.raises(
        TimeoutError, match="the opponent Tires failed after 0 games of b"
    ) as raised:
        evaluate(RACE, {"a": first, "b": second}, opponent=Tires(), games=40)
    assert [result.agent for result in raised.value.evaluation.results] == ["a"]


def test_an_interrupt_names_the_failures_so_far():
    with pytest.raises(KeyboardInterrupt, match="agent a failed after 0 games: TimeoutError"):
        evaluate(RACE, {"a": Flaky(0), "b": Flaky(0, KeyboardInterrupt)}, games=8)


def test_a_failure_to_make_a_memory_is_that_agents():
    class Blank(Flaky):
        def initial_memory(self, rules):
            raise KeyError

    with pytest.raises(KeyError, match="the agent Blank failed") as raised:
        evaluate(RACE, [Blank(), "random"], games=8)
    assert [result.agent for result in raised.value.evaluation.results] == ["random"]


def test_when_all_fail_an_earlier_csv_stays(tmp_path):
    (file := tmp_path / "games.csv").write_text("earlier")
    with pytest.raises(TimeoutError) as raised:
        evaluate(RACE, Flaky(0), games=8, csv=file)
    assert "no agent finished" in str(raised.value.evaluation)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.fixture
def faulty(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(
        "def waits(observation, mask): raise TimeoutError('no answer')\n"
        "def divides(observation, mask): return 1 // 0\n"
        "def chats(observation, mask): return 'I pick fox 2'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_the_command_shows_the_others_and_every_traceback(fox, faulty, capsys):
    agents = ["--agent", "faulty:waits", "--agent", "faulty:divides", "--agent", "greedy"]
    with pytest.raises(TimeoutError, match="the agent faulty:waits failed"):
        fox("eval", RACE, *agents, "--games", 8, "--json")
    printed, errors = capsys.readouterr()
    assert [result["agent"] for result in json.loads(printed)["results"]] == ["greedy"]
    assert len(json.loads(printed)["failures"]) == 2
    assert "the agent faulty:divides failed" in errors
    assert 'faulty.py", line 2, in divides' in errors


def test_the_command_counts_forfeits_only_when_asked(fox, faulty):
    line = "eval", CASE, "--agent", "faulty:chats", "--agent", "detective", "--games", 8
    status, printed, errors = fox(*line)
    assert (status, "detective" in printed, "\nfaulty:chats" in printed) == (2, True, False)
    assert "an action is an integer" in errors
    status, printed, _ = fox(*line, "--illegal", "forfeit")
    assert (status, "forfeit" in printed) == (0, True)
    _, printed, _ = fox(*line, "--illegal", "Forfeit", "--json")
    assert [each["outcomes"]["forfeit"] for each in json.loads(printed)["results"]] == [1, 0]
    assert "'raise' or 'forfeit', not 'skip'" in fox(*line, "--illegal", "skip")[2]


@pytest.mark.parametrize("answer", [-1, 999, 10**30, None, "2", 1.0, [1], "masked"])
def test_a_forfeit_ends_that_game_alone(answer, tmp_path):
    if answer == "masked":
        Dealer.of_evaluation(0, 0).advance(state := State(CASE))
        answer = len(state.action_mask()) - 1 - int(state.action_mask()[::-1].argmin())
    agents = [Cheat(answer), Flaky()]
    evaluate(CASE, agents, games=30, illegal="forfeit", csv=tmp_path / "games.csv")
    rows = rows_of(tmp_path / "games.csv")
    assert (rows[0]["outcome"], rows[0]["won"]) == ("forfeit", "0")
    for cheat, fair in zip(rows[:30], rows[30:], strict=True):
        if int(cheat["game"]) % 3:
            assert cheat | {"agent": "Flaky"} == fair
    with pytest.raises(IllegalActionError, match="Cheat"):
        evaluate(CASE, agents, games=30)


def test_a_forfeit_loses_the_whole_win_chance(tmp_path):
    def mute(observation, mask):
        return None

    csv_file = tmp_path / "games.csv"
    (result,) = evaluate(CASE, mute, games=20, illegal="forfeit", explain=1, csv=csv_file).results
    assert (result.wins, result.outcomes["forfeit"]) == (0, 1)
    best = solve(CASE).policy
    for row in rows_of(csv_file):
        Dealer.of_evaluation(0, int(row["game"])).advance(state := State(CASE))
        assert float(row["regret"]) == np.nanmax(best.action_values(Decisions.of([state])))
    (worst,) = result.costliest
    assert (worst.chosen, worst.loss) == ("forfeit", worst.best_win_chance)


def test_only_the_agents_own_answers_forfeit():
    class Short(Policy):
        def act(self, decisions):
            return np.zeros((len(decisions), 1), int)

    with pytest.raises(IllegalActionError, match="Short: expected actions of shape"):
        evaluate(RACE, Short(), games=8, illegal="forfeit")
    with pytest.raises(IllegalActionError, match="opponent Cheat"):
        evaluate(RACE, "random", opponent=Cheat(99), games=8, illegal="forfeit")
    assert "forfeit" not in evaluate(RACE, "random", games=8).results[0].outcomes


def test_the_csv_has_each_judged_games_regret(tmp_path, monkeypatch):
    monkeypatch.setattr(contest, "JUDGED_GAMES", 24)
    evaluation = evaluate(RACE, "random", games=40, csv=(file := tmp_path / "games.csv"))
    regrets = [row["regret"] for row in rows_of(file)]
    assert regrets[24:] == [""] * 16
    less_luck = evaluation.reference.value - np.mean(list(map(float, regrets[:24])))
    assert less_luck == evaluation.results[0].adjusted.win_rate
    evaluate("outfoxed", "random", games=4, explain=1, csv=file)
    assert {row["regret"] for row in rows_of(file)} == {""}


@pytest.mark.parametrize("rules", [RACE, CASE])
def test_a_game_replays_on_public_names(rules, tmp_path, monkeypatch):
    class Noting(Flaky):
        def act(self, decisions):
            for game, seat, luck in zip(
                decisions.games, decisions.seats, decisions.random, strict=True
            ):
                seen.setdefault(game, []).append((seat, luck))
            return super().act(decisions)

    monkeypatch.setattr(contest, "BATCH_SIZE", 7)
    seen, agent = {}, Noting()
    evaluate(rules, agent, games=20, seed=5, csv=tmp_path / "games.csv")
    evaluated, seen = seen, {}
    for row in rows_of(tmp_path / "games.csv"):
        state, dealer = State(rules), Dealer.of_evaluation(5, int(row["game"]))
        dealer.advance(state)
        while not state.is_over:
            is_own = rules == CASE or state.player == int(row["seat"])
            mover = agent if is_own else load_agent("greedy", rules)
            state.apply(mover.act(Decisions.of([state], dealer=dealer))[0])
            dealer.advance(state)
        assert state.outcome(int(row["seat"])) == row["outcome"]
    assert seen == evaluated


def test_a_dealer_of_an_evaluation_needs_its_seed_and_number():
    for arguments in ((None, 0), (0, -1)):
        with pytest.raises(FoxError):
            Dealer.of_evaluation(*arguments)
    with pytest.raises(FoxError, match="not both"):
        Decisions.of([State(RACE)], seed=0, dealer=Dealer(0))


def test_an_agent_that_exits_keeps_the_others_results():
    with pytest.raises(RuntimeError, match=r"sys\.exit\(0\)") as raised:
        evaluate(RACE, {"quits": lambda *_: sys.exit(0), "greedy": "greedy"}, games=10)
    assert [each.agent for each in raised.value.evaluation.results] == ["greedy"]
