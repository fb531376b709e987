import io
from pathlib import Path

import pytest

from fox_agents import load_agent
from fox_envs import load_rules
from fox_train.classroom.match import Match
from support.matches import play_on
from support.names import OTHER, ZOE, marked_up_rules
from support.records import AGAINST_PRETRAINED


@pytest.fixture
def play(fox, monkeypatch, tmp_path):
    """Types these lines, and returns what was printed and the game that was saved."""

    def run(lines, *arguments, at_a_keyboard=False):
        typed = io.StringIO("".join(f"{line}\n" for line in lines))
        typed.isatty = lambda: at_a_keyboard
        monkeypatch.setattr("sys.stdin", typed)
        status, printed, error = fox("play", *arguments, "--out=game.json")
        assert status == 0, error
        return printed, Match.load(tmp_path / "game.json")

    return run


@pytest.mark.parametrize(
    ("rules", "agent"), [("outfoxed-mini", "detective"), ("fleeting-foxes-mini", "greedy")]
)
def test_a_person_plays_beside_an_agent_by_naming_moves(play, rules, agent):
    twin = Match(load_rules(rules), 7)
    play_on(twin, [load_agent(agent, rules)] * 2)
    typed = [move.name.upper() for move in twin.moves if move.before.player == 1]
    printed, match = play(typed, rules, "--seed=7", "--seat", agent, "--seat=human")
    assert match.lines() == twin.lines()
    assert str(twin.state) in printed


def test_a_typo_asks_again(play):
    printed, match = play(["serch", "99", "accuse", "search"], "outfoxed", "--seed=1")
    assert "did you mean 'search'?" in printed
    assert "no legal move has the number 99" in printed
    assert "'accuse' fits 2 moves" in printed
    assert [move.name for move in match.moves] == ["search"]


def test_undo_takes_back_the_agents_replies_too(play):
    printed, match = play(["undo", "0", "1", "2", "undo"], "fleeting-foxes-duel", "--seed=1")
    assert "there is no move to undo" in printed
    assert "Player 1 rolls" in printed
    assert [move.action for move in match.moves] == [0, 1]


def test_a_hint_ranks_the_moves(play):
    printed, _ = play(["hint"], "outfoxed", "--seed=1")
    lines = printed.partition("Win chances (estimated by planner):\n")[2].splitlines()[:4]
    chances = [float(line.split()[1].removesuffix("%")) for line in lines]
    assert chances == sorted(chances, reverse=True)
    assert chances[0] > 90
    assert chances[-1] == pytest.approx(100 / 16, abs=0.1)


def test_a_saved_game_goes_on(play):
    _, first = play(["search", "save half.json", "quit", "1"], "outfoxed", "--seed=1")
    _, second = play(["1"], "half.json")
    assert second.lines()[:-1] == first.lines()


def test_a_saved_game_goes_on_against_the_same_agent(play):
    seats = "--seat=human", "--seat=Lookahead"
    _, whole = play(["0", "1", "2", "3"] * 2, "fleeting-foxes-duel", "--seed=1", *seats)
    Path("game.json").unlink()
    whole.until(2).save(Path("start.json"))
    printed, again = play(["2", "3", "0", "1", "2", "3"], "start.json")
    assert "Player 0 is a person. Player 1 is lookahead." in printed
    assert (again.lines(), again.seats) == (whole.lines(), ("person", "lookahead"))


@pytest.mark.parametrize("name", ["pretrained", "os:getcwd", "runs/mine"])
def test_a_record_goes_on_against_another_agent_only_when_told(fox, play, name):
    text = AGAINST_PRETRAINED.read_text(encoding="utf-8").replace("pretrained", name)
    Path("old.json").write_text(text, encoding="utf-8")
    status, _, error = fox("play", "old.json")
    assert status != 0
    assert f"Player 1 was {name!r}" in error
    assert ("champion has replaced" in error) == (name == "pretrained")
    assert play([], "old.json", "--seat=human", "--seat=champion")[1].seats[1] == "champion"


def test_a_record_that_names_a_replaced_agent_replays_whole(fox):
    assert "  6. " in fox("replay", AGAINST_PRETRAINED)[1]
    assert fox("replay", AGAINST_PRETRAINED, "--out=copy.json")[0] == 0
    assert Path("copy.json").read_bytes() == AGAINST_PRETRAINED.read_bytes()


def test_the_rules_are_told_first_and_when_asked_for(play):
    printed, _ = play(["rules"], "outfoxed-mini")
    assert printed.count("One of 4 suspects is the thief") == 2


@pytest.mark.parametrize(
    ("answers", "at_a_keyboard", "is_made"),
    [
        *((["Y"], each, True) for each in (True, False)),
        *(([refusal], each, False) for refusal in ("no", "") for each in (True, False)),
        *((unanswered, each, not each) for unanswered in ([], ["3"]) for each in (True, False)),
    ],
)
def test_an_accusation_asks_first_but_a_script_need_not_answer(
    play, answers, at_a_keyboard, is_made
):
    printed, match = play(["3", *answers], "outfoxed", "--seed=1", at_a_keyboard=at_a_keyboard)
    assert "Accuse Belvedere? That ends the game" in printed
    assert [move.name for move in match.moves] == ["accuse Belvedere"] * is_made


def test_the_game_goes_on_after_an_accusation_is_withdrawn(play):
    printed, match = play(["3", "n", "search"], "outfoxed", "--seed=1")
    assert printed.count("Go ahead?") == 1
    assert [move.name for move in match.moves] == ["search"]


def test_it_says_how_one_wins_and_what_a_race_move_lands_on(play):
    assert "You all win if you accuse the thief" in play([], "outfoxed")[0]
    Path("game.json").unlink()
    printed, _ = play([], "fleeting-foxes-duel", "--seed=1")
    assert "move fox 0 (player 0): 12 -> 8 behind (hunter)" in printed


def test_names_stay_text(play, tmp_path):
    (tmp_path / "names.yaml").write_text(marked_up_rules().to_yaml(), encoding="utf-8")
    printed, match = play([f"accuse {ZOE}"], "names.yaml")
    assert f"accuse {OTHER}" in printed
    assert f"Player 0 accuses {ZOE}" in printed
    assert match.state.is_over
