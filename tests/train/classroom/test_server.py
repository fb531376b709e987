import http.client
import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fox_agents import load_agent
from fox_envs import Dealer, load_rules
from fox_train.classroom.match import Match
from fox_train.classroom.web import tables
from fox_train.classroom.web.app import MAX_REQUEST_BYTES, make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu


@pytest.fixture
def menu():
    menu = Menu(None, [])
    yield menu
    menu.close()


@pytest.fixture
def client(menu):
    return make_app(menu, Guard("127.0.0.1")).test_client()


def start(client, rules="outfoxed-mini", **wish):
    return client.post("/api/games", json={"rules": rules, **wish})


def act(client, view, verb, **body):
    return client.post(
        f"/api/games/{view['id']}/{verb}", json={"revision": view["revision"]} | body
    )


@pytest.fixture(scope="module")
def server(private_cache):
    """A real `fox serve` on its default address."""
    command = [sys.executable, "-m", "fox_train", "serve", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])
            yield process
        finally:
            process.send_signal(signal.SIGTERM)


def post(server, path, body, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)
    try:
        connection.request("POST", path, body, {"Content-Type": "application/json", **headers})
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def test_a_real_server_is_on_loopback_and_keeps_thirty_games_apart(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert post(server, "/api/games", "", **{"Content-Length": "600000"})[0] == 413

    twins = []
    for seed in range(30):
        rules = ("outfoxed-mini", "fleeting-foxes-mini")[seed % 2]
        twins.append(twin := Match(load_rules(rules), seed))
        twin.play_out([load_agent("random", rules)] * 2)

    def play(twin):
        wish = {"rules": f"{twin.rules.game}-mini", "seed": twin.seed, "seats": ["person"] * 2}
        view = json.loads(post(server, "/api/games", json.dumps(wish))[1])
        for move in twin.moves:
            body = json.dumps({"revision": view["revision"], "action": move.action})
            view = json.loads(post(server, f"/api/games/{view['id']}/move", body)[1])
        return view["log"]

    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(play, twins)) == [twin.lines() for twin in twins]


@pytest.mark.parametrize(
    ("bound_to", "headers", "status"),
    [
        ("127.0.0.1", {"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ("127.0.0.1", {"Host": "[::1]:8000"}, 200),
        ("127.0.0.1", {"Host": "other.example"}, 403),
        ("127.0.0.1", {"Host": "localhost.other.example"}, 403),
        ("127.0.0.1", {"Host": "other.example@localhost"}, 403),
        ("127.0.0.1", {"Host": "192.0.2.7:8000"}, 403),
        ("127.0.0.1", {"Host": "localhost:8000", "Origin": "http://localhost:9000"}, 403),
        ("127.0.0.1", {"Origin": "http://other.example"}, 403),
        ("127.0.0.1", {"Origin": "null"}, 403),
        ("0.0.0.0", {"Host": "192.0.2.7:8000"}, 200),
        ("0.0.0.0", {"Host": "other.example"}, 403),
    ],
)
def test_host_and_origin_are_checked(menu, bound_to, headers, status):
    client = make_app(menu, Guard(bound_to)).test_client()
    assert client.get("/api/menu", headers=headers).status_code == status


def test_games_are_capped_until_one_is_replaced_or_idle(client, monkeypatch):
    monkeypatch.setattr(tables, "MAX_GAMES", 2)
    first, second = start(client).json, start(client).json
    assert start(client).status_code == 429
    assert start(client, replaces=second["id"]).status_code == 201
    assert client.get(f"/api/games/{first['id']}").json == first
    monkeypatch.setattr(tables, "_IDLE_SECONDS", 0)
    assert start(client).status_code == 201
    assert client.get(f"/api/games/{first['id']}").json == first


def test_requests_are_capped(client):
    assert start(client, record=" " * MAX_REQUEST_BYTES).status_code == 413


def test_no_request_names_a_file_or_code(client, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "trap.py").write_text("def act(observation, mask): return mask.argmax()")
    (rules := tmp_path / "rules.yaml").write_text("game: outfoxed")
    view = start(client).json
    record = json.dumps({"rules": str(rules), "seed": 0, "actions": []})
    replies = [start(client, str(rules)), start(client, record=record)]
    for agent in ("trap:act", str(tmp_path)):
        replies += [
            start(client, seats=[agent, agent]),
            act(client, view, "step", stand_in=agent),
            client.get(f"/api/games/{view['id']}/analysis", query_string={"agent": agent}),
        ]
    assert {reply.status_code for reply in replies} == {400}
    assert "trap" not in sys.modules
    assert client.get("/static/../app.py").status_code == 404


def test_replies_are_the_same_whoever_the_thief_is_and_whatever_dice_come(client, monkeypatch):
    def secrets_of(match):
        accused, searched = match.state.clone(), match.state.clone()
        accused.apply(accused.legal_actions()[-1])
        searched.apply(0)
        return [Dealer(match.seed).outcome(state) for state in (accused, searched)]

    first, *others = (Match(load_rules("outfoxed-mini"), seed) for seed in range(300))
    second = next(
        match
        for match in others
        if match.lines() == first.lines()
        and all(a != b for a, b in zip(secrets_of(match), secrets_of(first), strict=True))
    )
    replies = []
    for match in (first, second):
        monkeypatch.setattr("secrets.randbelow", lambda limit, seed=match.seed: seed)
        view = start(client).json
        analysis = client.get(f"/api/games/{view['id']}/analysis?agent=random").json
        shown = [analysis["deductions"], [move["probability"] for move in analysis["moves"]]]
        monkeypatch.setattr("secrets.randbelow", lambda limit: 0)
        record = client.get(f"/api/games/{view['id']}/record").json
        replies.append([view | {"id": ""}, shown, record])
    assert replies[0] == replies[1]


def test_a_drawn_seed_is_told_at_the_end(client):
    view = start(client).json
    assert view["origin"] is None
    view = act(client, view, "move", action=view["moves"][-1]["action"]).json
    assert view["over"]
    seed = client.get(f"/api/games/{view['id']}/record").json["seed"]
    assert view["origin"] == f"seed {seed}"


@pytest.mark.parametrize(
    ("verb", "body", "status", "problem"),
    [
        ("move", {"action": 0}, 400, "is illegal; legal actions: 1"),
        ("move", {"action": 99}, 400, "outside the action space"),
        ("move", {"action": "left"}, 400, "whole number"),
        ("move", {"action": 1, "revision": 0}, 409, "has moved on"),
        ("undo", {"revision": 0}, 409, "has moved on"),
        ("step", {}, 400, "a person's turn"),
    ],
)
def test_a_refused_move_changes_nothing(client, verb, body, status, problem):
    view = act(client, start(client, "fleeting-foxes", seed=1).json, "move", action=0).json
    reply = act(client, view, verb, **body)
    assert reply.status_code == status
    assert problem in reply.json["error"]
    assert client.get(f"/api/games/{view['id']}").json == view


def test_nobody_moves_for_an_agent(client):
    view = start(client, seats=["detective", "person"]).json
    assert act(client, view, "move", action=0).json == {"error": "it is the turn of detective"}


def test_estimates_come_at_once_and_turn_exact(menu, client, monkeypatch):
    advisor = menu.offers["fleeting-foxes-mini"].advisor
    path = f"/api/games/{start(client, 'fleeting-foxes-mini', seed=1).json['id']}/analysis"
    with monkeypatch.context() as patch:
        patch.setattr("fox_train.classroom.advice.Advisor.start_solving", lambda self: None)
        estimated = client.get(path).json
    advisor().wait(None)
    exact = client.get(path).json
    assert (estimated["exact"], exact["exact"]) == (False, True)
    assert estimated["basis"].startswith("estimated by lookahead")

    match, optimal = Match(load_rules("fleeting-foxes-mini"), 1), advisor().optimal
    best = max(exact["moves"], key=lambda move: move["win_chance"])
    assert best["action"] == match.choice_of(optimal)
    assert exact["chart"][0]["chance"] == pytest.approx(best["win_chance"])


@pytest.mark.parametrize(
    ("path", "kind"),
    [("/", "text/html"), ("/static/main.js", "text/javascript"), ("/static/style.css", "text/css")],
)
def test_the_page_does_not_depend_on_the_systems_media_types(client, monkeypatch, path, kind):
    monkeypatch.setattr("mimetypes.guess_type", lambda *_, **__: ("text/plain", None))
    with client.get(path) as reply:
        assert (reply.status_code, reply.mimetype) == (200, kind)
