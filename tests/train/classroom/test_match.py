"""A match is the game that the environments and evaluation play, and survives as a record."""

import csv
import json

import pytest

from fox_agents import MCTS, load_agent
from fox_envs import FoxError, load_rules
from fox_train.classroom.match import Match
from fox_train.classroom.record import MAX_RECORD_BYTES, GameRecord
from support.adapters import Restless, both_games, make_aec
from support.matches import play_on
from support.names import marked_up_rules


def played(rules, seed=3, agent="random"):
    match = Match(load_rules(rules), seed)
    play_on(match, [load_agent(agent, rules)] * match.rules.players)
    return match


@both_games
def test_it_is_the_environments_game_of_that_seed(rules):
    match, env = played(rules, agent=MCTS(8)), make_aec(rules)
    env.reset(seed=3)
    for move in match.moves:
        assert env.get_state().record == move.before.record
        env.step(move.action)
    assert list(env.rewards.values()) == match.state.rewards()


@pytest.mark.parametrize("rules", ["outfoxed-mini", "fleeting-foxes-mini"])
def test_replay_shows_the_games_of_an_evaluation(fox, tmp_path, rules):
    fox("eval", rules, "--agent=random", "--games=12", "--seed=4", "--csv=games.csv")
    with (tmp_path / "games.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len({row["outcome"] for row in rows}) > 1
    for row in rows:
        path = tmp_path / f"{row['game']}.json"
        fox("replay", rules, "--agent=random", "--seed=4", "--game", row["game"], "--out", path)
        assert Match.load(path).state.outcome(int(row["seat"])) == row["outcome"]
        assert f"seed 4, game {row['game']} of fox eval" in fox("replay", path)[1]


def test_a_record_never_replaces_another(fox, tmp_path):
    path = tmp_path / "game.json"
    assert [fox("replay", "outfoxed-mini", "--out", path)[0] for _ in range(2)] == [0, 0]
    saved = path.read_bytes()
    for command in ("replay", "play"):
        status, _, error = fox(command, "outfoxed-mini", "--seed=1", "--out", path)
        assert (status, path.read_bytes()) == (2, saved)
        assert "never replaces another" in error
    (match := Match.load(path)).undo(lambda seat: True)
    match.save(path)
    assert Match.load(path).lines() == match.lines()


def test_a_record_whose_suspects_were_reordered_is_refused():
    values = Match(load_rules("outfoxed-mini"), 0).record().to_dict()
    values["rules"]["suspects"] = dict(reversed(values["rules"]["suspects"].items()))
    with pytest.raises(FoxError, match="another order"):
        Match.of_record(GameRecord.from_mapping(values))


@pytest.mark.parametrize("rules", ["outfoxed", "fleeting-foxes"])
def test_with_a_new_seed_a_record_has_the_same_past_and_another_future(rules):
    match = Match(load_rules(rules), 0)
    agent = load_agent(match.state.game.baseline, rules)
    for _ in range(6):
        match.play(match.choice_of(agent))
    twin = Match.of_record(record := match.record(new_seed=1))
    assert twin.lines() == match.lines()
    twin.undo(lambda seat: True)
    for each in (match, twin):
        play_on(each, [agent] * 4)
    assert twin.lines()[:6] == match.lines()[:6]
    assert twin.lines() != match.lines()
    assert Match.of_record(twin.record()).lines() == twin.lines()
    with pytest.raises(FoxError, match="more outcomes"):
        Match.of_record(record.model_copy(update={"actions": []}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_gives_the_same_game(tmp_path, encoding):
    match, path = played(marked_up_rules(), agent="detective"), tmp_path / "game.json"
    match.save(path)
    assert json.loads(path.read_bytes())["version"] == 1
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert Match.load(path).lines() == match.lines()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"version": 2}, "upgrade fox-envs"),
        ({"actions": [0, 77]}, "move 2: action 77 is outside"),
        ({"actions": [0] * 500}, r"move \d+: "),
        ({"seed": -1}, "seed"),
        ({"rules": "rules.yaml"}, "rules"),
        ({"padding": " " * MAX_RECORD_BYTES}, "larger than"),
    ],
)
def test_a_bad_record_is_refused(change, problem):
    text = json.dumps(played("fleeting-foxes").record().to_dict() | change)
    with pytest.raises(FoxError, match=problem):
        Match.of_record(GameRecord.parse(text))


def test_undo_goes_back_to_a_persons_decision_and_the_dice_come_again():
    match = played("fleeting-foxes")
    lines, actions = match.lines(), [move.action for move in match.moves]
    match.undo(lambda seat: seat == 1)
    assert match.state.player == 1
    for action in actions[len(match.moves) :]:
        match.play(action)
    assert match.lines() == lines


def test_an_agents_memory_is_rebuilt_after_undo():
    policy, match = Restless(), Match(load_rules("fleeting-foxes"), 1)
    for _ in range(5):
        match.play(match.choice_of(policy))
    memory = match.decisions_for(policy).memory
    match.play(match.choice_of(policy))
    match.undo(lambda seat: False)
    assert match.decisions_for(policy).memory == memory == 2


def test_a_policy_may_edit_its_mask():
    def rubbing_out(observation, mask):
        action, mask[:] = mask.argmax(), 0
        return action

    def filling_in(observation, mask):
        action, mask[:] = mask.argmin(), 1
        return action

    match = Match(rules := load_rules("outfoxed-mini"), 0)
    assert match.choice_of(load_agent(rubbing_out, rules)) == match.state.legal_actions()[0]
    with pytest.raises(FoxError, match=r"filling_in: .* is illegal"):
        match.choice_of(load_agent(filling_in, rules))
