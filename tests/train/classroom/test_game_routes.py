import itertools
import json

import pytest

from fox_agents import load_agent
from fox_envs import load_rules
from fox_train.classroom import forecast
from fox_train.classroom.advice import review
from fox_train.classroom.match import Match
from fox_train.classroom.web import menu as menus
from fox_train.classroom.web.app import make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.roster import Guest
from support.matches import play_on
from support.records import AGAINST_PRETRAINED
from support.routes import act, start


def analysis(client, view, **query):
    return client.get(f"/api/games/{view['id']}/analysis", query_string=query)


def full_chart(client, view):
    while (reply := analysis(client, view).json)["charting"]:
        pass
    return reply


def test_every_table_on_offer_starts_and_has_a_strong_agent(client):
    for offer in client.get("/api/menu").json["rules"]:
        assert offer["description"]
        if offer["name"] != offer["game"]:
            continue
        keys = [option["key"] for option in offer["options"]]
        for values in itertools.product(*(dict(each["choices"]) for each in offer["options"])):
            options = dict(zip(keys, values, strict=True))
            reply = client.post("/api/preview", json={"rules": offer["name"], "options": options})
            if options.get("neutral_fox") and options["players"] != 3:
                assert "neutral" in reply.json["error"]
                continue
            assert len(reply.json["seats"]) == options["players"]
            assert reply.json["strong"] in {"planner", "lookahead"} & set(reply.json["agents"])
            assert all(each["description"] for each in reply.json["about"].values())


@pytest.mark.parametrize("options", [{"players": 9}, {"track_length": 1000}, {"fox_steps": 1}])
def test_only_the_rulebooks_options_are_taken(client, options):
    assert "is not on offer" in start(client, "outfoxed", options=options).json["error"]


def test_a_copy_has_the_same_luck_and_a_life_of_its_own(client):
    first = act(client, start(client, "fleeting-foxes").json, "move", action=0).json
    second = start(client, copies=first["id"]).json
    assert (second["log"], second["origin"]) == (first["log"], None)
    moved = act(client, second, "move", action=1).json
    assert client.get(f"/api/games/{first['id']}").json["log"] == first["log"]
    assert act(client, first, "move", action=1).json["log"] == moved["log"]


def test_a_record_names_its_seats_but_only_those_on_offer_are_taken(client):
    view = start(client, seats=["planner", "person"]).json
    record = client.get(f"/api/games/{view['id']}/record").json
    assert start(client, record=json.dumps(record)).json["seats"] == ["planner", "person"]
    strangers = json.dumps(record | {"seats": ["os:getcwd", "cautious", "random"]})
    view = start(client, record=strangers).json
    assert view["seats"] == ["person", "cautious"]
    assert view["missing"] == "Player 0 was 'os:getcwd', which is not on offer."


def test_no_agent_takes_the_seat_of_one_that_was_replaced_unasked(client):
    record = AGAINST_PRETRAINED.read_text(encoding="utf-8")
    view = start(client, record=record).json
    assert (view["seats"], view["moves_made"]) == (["person"] * 2, 6)
    assert view["missing"] == "Player 1 was 'pretrained', which champion has replaced."
    chosen = start(client, record=record, seats=["person", "champion"]).json
    assert (chosen["log"], chosen["missing"]) == (view["log"], "")
    assert client.get(f"/api/games/{chosen['id']}/record").json["seats"] == chosen["seats"]


def test_a_review_words_its_moves_as_their_buttons_do(client):
    view = start(client, "fleeting-foxes-mini", seed=1, seats=["random"] * 2).json
    while not view["over"]:
        view = act(client, view, "step").json
    slip = analysis(client, view).json["review"][0]
    then = client.get(f"/api/games/{view['id']}?move={slip['move']}").json
    assert len({slip["chosen"], slip["best"]} & {move["words"] for move in then["moves"]}) == 2


def test_an_earlier_position_is_shown_and_analysed_but_not_played(client):
    first = start(client, "fleeting-foxes-mini", seed=1, seats=["person"] * 2).json
    view = act(client, first, "move", action=0).json
    past = client.get(f"/api/games/{view['id']}?move=1").json
    assert (past["panels"], past["awaits_person"]) == (first["panels"], False)
    moves = analysis(client, view, move=1, agent=["random", "greedy"]).json["moves"]
    assert [move["probabilities"][0] for move in moves] == [0.25] * 4
    assert sorted(move["probabilities"][1] for move in moves) == [0, 0, 0, 1]
    for move in ("0", "3", "-1", "x"):
        assert analysis(client, view, move=move).status_code == 400


@pytest.mark.parametrize("seats", [["greedy", "random"], ["random", "greedy"]])
def test_the_chart_has_the_chances_of_those_seated(client, monkeypatch, seats):
    monkeypatch.setattr(forecast, "_SECONDS_A_POSITION", 1e9)
    view = start(client, "fleeting-foxes-mini", seed=1, seats=seats).json
    chances = [point["chance"] for point in full_chart(client, view)["chart"]]

    rules = load_rules("fleeting-foxes-mini")
    agents, wins, games = [load_agent(name, rules) for name in seats], [0, 0], 1000
    opening = Match(rules, 1).record(new_seed=0)
    for seed in range(games):
        match = Match.of_record(opening.model_copy(update={"seed": seed}))
        play_on(match, agents)
        wins = [won + (now > 0) for won, now in zip(wins, match.state.rewards(), strict=True)]
    # Three standard errors of the difference.
    assert chances == pytest.approx([won / games for won in wins], abs=0.06)


def test_rivals_chances_never_add_up_to_more_than_one(client, monkeypatch):
    monkeypatch.setattr(forecast, "_MOST_GAMES", forecast.FEWEST_GAMES)
    view = start(client, "fleeting-foxes-duel", seed=2, seats=["person", "greedy"]).json
    while not view["over"]:
        view = act(client, view, "step", stand_in="greedy").json
    chart = full_chart(client, view)["chart"]
    assert len(chart) == 2 * view["moves_made"]
    for own, rival in zip(chart[::2], chart[1::2], strict=True):
        assert own["move"] == rival["move"]
        assert own["chance"] + rival["chance"] <= 1 + 1e-9


def test_a_review_lists_no_loss_that_would_show_as_nothing():
    rules = load_rules("outfoxed-mini")
    optimal, detective = (load_agent(name, rules) for name in ("optimal", "cautious"))
    losses = []
    for seed in range(40):
        play_on(match := Match(rules, seed), [detective] * 2)
        losses += [f"{100 * slip.loss:.1f}" for slip in review(match, optimal)]
    assert losses
    assert "0.0" not in losses


def test_guests_with_the_same_short_name_keep_their_long_ones(monkeypatch):
    agent = load_agent("random", "outfoxed-mini")
    monkeypatch.setattr(
        menus, "_guests", lambda name, rules: {name: Guest(name[-1], "", lambda: agent)}
    )
    client = make_app(menus.Menu(None, ["a/x", "b/x", "b/y"]), Guard("127.0.0.1")).test_client()
    about = start(client).json["about"]
    assert [about[name]["short"] for name in ("a/x", "b/x", "b/y")] == ["a/x", "b/x", "y"]


def test_a_review_lists_peoples_moves_first():
    rules = load_rules("fleeting-foxes-mini")
    play_on(match := Match(rules, 3), [load_agent("random", rules)] * 2)
    values = load_agent("lookahead", rules)
    assert [review(match, values, first=[seat])[0].before.player for seat in (0, 1)] == [0, 1]
