import gc
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from werkzeug.exceptions import TooManyRequests

from fox_agents import load_agent
from fox_agents.solvers.resources import TooLargeError
from fox_envs import Dealer, FoxError, Policy, load_rules
from fox_train.classroom.advice import review
from fox_train.classroom.match import Match
from fox_train.classroom.web import menu as menus
from fox_train.classroom.web import tables, worker
from fox_train.classroom.web.app import MAX_REQUEST_BYTES, make_app
from fox_train.classroom.web.cache import Cache
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.roster import Guest
from fox_train.classroom.web.worker import Limits, Worker
from support.matches import play_on
from support.routes import act, start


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
        play_on(twin, [load_agent("random", rules)] * 2)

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
        shown = [analysis["deductions"], [move["probabilities"] for move in analysis["moves"]]]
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
    shown = client.get(f"/api/games/{view['id']}").json
    # Only the answer to a move has the pictures of its events.
    assert shown | {"events": view["events"]} == view


def test_nobody_moves_for_an_agent(client):
    view = start(client, seats=["detective", "person"]).json
    assert act(client, view, "move", action=0).json == {"error": "it is the turn of detective"}


def test_estimates_come_at_once_and_turn_exact(menu, client, monkeypatch):
    advisor = menu.rosters["fleeting-foxes-mini"].advisor
    path = f"/api/games/{start(client, 'fleeting-foxes-mini', seed=1).json['id']}/analysis"
    with monkeypatch.context() as patch:
        patch.setattr("fox_train.classroom.advice.Advisor.start_solving", lambda *_: None)
        estimated = client.get(path).json
    advisor().wait(None)
    exact = client.get(path).json
    assert estimated["basis"].startswith("estimated by champion")
    assert exact["basis"].startswith("exact")

    match, optimal = Match(load_rules("fleeting-foxes-mini"), 1), advisor().optimal
    best = max(exact["moves"], key=lambda move: move["win_chance"])
    assert best["action"] == match.choice_of(optimal)


@pytest.mark.parametrize(
    ("path", "kind"),
    [("/", "text/html"), ("/static/main.js", "text/javascript"), ("/static/style.css", "text/css")],
)
def test_the_page_does_not_depend_on_the_systems_media_types(client, monkeypatch, path, kind):
    monkeypatch.setattr("mimetypes.guess_type", lambda *_, **__: ("text/plain", None))
    with client.get(path) as reply:
        assert (reply.status_code, reply.mimetype) == (200, kind)


# Only a test that would otherwise hang waits this long.
PATIENCE = 120
COSTLY = {"game": "outfoxed", "track_length": 1000, "fox_steps": 1}


def load(client, rules, actions=(), **wish):
    record = json.dumps({"rules": rules, "seed": 0, "actions": list(actions)})
    return start(client, record=record, **wish)


def move(client, view):
    return act(client, view, "move", action=view["moves"][0]["action"])


def mini(**changes):
    return load_rules("outfoxed-mini", **changes).to_dict()


class Gate:
    """Holds up whoever calls it, until the block ends."""

    def __init__(self):
        self.arrivals, self._open = threading.Semaphore(0), threading.Event()
        self._pool = ThreadPoolExecutor(8)
        self.send = self._pool.submit

    def __call__(self, *_):
        self.arrivals.release()
        assert self._open.wait(PATIENCE)

    def hold(self, *call, **keywords):
        held = self.send(*call, **keywords)
        assert self.arrivals.acquire(timeout=PATIENCE)
        return held

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open.set()
        self._pool.shutdown()


class Slow(Policy):
    def __init__(self, gate, thread_safe):
        self.gate, self.thread_safe = gate, thread_safe

    def act(self, decisions):
        self.gate()
        return decisions.masks.argmax(axis=1)


def client_with(agent, monkeypatch):
    monkeypatch.setattr(
        menus, "_guests", lambda name, rules: {name: Guest(name, "", lambda: agent)}
    )
    return make_app(Menu(None, ["guest"]), Guard("127.0.0.1")).test_client()


@pytest.mark.parametrize("thread_safe", [False, True])
def test_a_slow_agent_holds_up_only_those_who_must_share_it(monkeypatch, thread_safe):
    with Gate() as gate:
        client = client_with(Slow(gate, thread_safe), monkeypatch)
        first = start(client, seats=["guest"] * 2).json
        # Other rules have another roster, but the same agent.
        second = load(client, mini(max_turns=99), seats=["guest"] * 2).json
        steps = [gate.hold(act, client, first, "step"), gate.send(act, client, second, "step")]
        assert gate.send(move, client, start(client).json).result(PATIENCE).status_code == 200
        assert gate.arrivals.acquire(timeout=PATIENCE if thread_safe else 0.3) == thread_safe
    assert [step.result().json["revision"] for step in steps] == [1, 1]


def test_one_game_takes_one_request_at_a_time(monkeypatch):
    with Gate() as gate:
        client = client_with(Slow(gate, thread_safe=True), monkeypatch)
        view = start(client, seats=["guest"] * 2).json
        steps = [gate.hold(act, client, view, "step"), gate.send(act, client, view, "step")]
        assert not gate.arrivals.acquire(timeout=0.3)
    assert [step.result().status_code for step in steps] == [200, 409]


def test_all_play_on_while_a_records_chances_are_made(menu, client, monkeypatch):
    loaded, outcome = load(client, mini(max_turns=99)).json, menu._records.worker._outcome
    with Gate() as gate:
        monkeypatch.setattr(menu._records.worker, "_outcome", lambda *job: gate() or outcome(*job))
        chances = gate.hold(client.get, f"/api/games/{loaded['id']}/analysis")

        def others():
            listed = start(client, seats=["planner"] * 2).json
            other = load(client, mini(max_turns=98), seats=["detective"] * 2).json
            steps = [act(client, view, "step") for view in (listed, other)]
            return [reply.json["revision"] for reply in (move(client, loaded), *steps)]

        assert gate.send(others).result(PATIENCE) == [1, 1, 1]
    assert chances.result().json["basis"].startswith("estimated by planner")
    assert chances.result().json["chart"][-1]["move"] == 2


def test_records_take_turns_and_no_game_waits_for_them(client, monkeypatch):
    view, of_record = start(client).json, Match.of_record
    with Gate() as gate:
        monkeypatch.setattr(Match, "of_record", lambda record: gate() or of_record(record))
        loads = [gate.hold(load, client, mini()), gate.send(load, client, mini())]
        assert gate.send(move, client, view).result(PATIENCE).status_code == 200
        assert gate.send(start, client).result(PATIENCE).status_code == 201
        assert not gate.arrivals.acquire(timeout=0.3)
    assert [each.result().status_code for each in loads] == [201, 201]


def test_a_costly_record_plays_and_only_its_planner_is_refused(client, monkeypatch):
    jobs, run = [], Worker.run
    monkeypatch.setattr(Worker, "run", lambda *job: jobs.append(job) or run(*job))
    view = load(client, COSTLY).json
    for reply in (
        client.get(f"/api/games/{view['id']}/analysis"),
        act(client, view, "step", stand_in="planner"),
    ):
        assert reply.status_code == 400
        assert "than a classroom server gives" in reply.json["error"]
    assert len(jobs) == 1
    view = act(client, view, "step", stand_in="detective").json
    assert move(client, view).json["revision"] == 2


def test_games_do_not_keep_their_agents_alive(monkeypatch):
    monkeypatch.setattr(menus, "_RECORDS_BYTES", 5e6)
    made = []

    def run(self, job):
        made.append(weakref.ref(values := job(None)))
        return values

    monkeypatch.setattr(Worker, "run", run)
    client = make_app(Menu(None, []), Guard("127.0.0.1")).test_client()
    views = [load(client, mini(max_turns=turns)).json for turns in range(90, 96)]
    for view in views:
        assert client.get(f"/api/games/{view['id']}/analysis?agent=planner").status_code == 200
    gc.collect()
    assert [each() is not None for each in made] == [False] * 4 + [True] * 2
    assert act(client, views[0], "step", stand_in="planner").json["revision"] == 1
    assert len(made) == 7


def test_the_cache_drops_what_was_used_longest_ago():
    cache, made = Cache(25e6), []
    for key in "abacab":
        cache.get(key, lambda key=key: made.append(key) or np.empty(10_000_000, np.uint8))
    assert made == list("abcb")


def test_the_cache_keeps_a_thing_that_is_too_large_until_the_next_comes():
    cache, made = Cache(1e6), []
    for key in "aaba":
        cache.get(key, lambda key=key: made.append(key) or np.empty(10_000_000, np.uint8))
    assert made == list("aba")


def test_the_cache_makes_a_thing_once_and_forgets_a_passing_failure():
    cache = Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get("a", lambda: 1 / 0)
    with Gate() as gate:
        first = gate.hold(cache.get, "a", lambda: gate() or "first")
        second = gate.send(cache.get, "a", lambda: "second")
        assert cache.get("b", lambda: "other") == "other"
    assert (first.result(), second.result()) == ("first", "first")


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        (load_rules("outfoxed-mini", from_memory=True), "planner"),
        (load_rules("outfoxed-mini", from_memory=True), "optimal"),
        (load_rules("fleeting-foxes-mini"), "lookahead"),
        (load_rules("fleeting-foxes-mini"), "optimal"),
    ],
)
def test_a_settled_agent_does_not_grow(rules, name):
    agent = load_agent(name, rules)
    agent.settle()
    before = {key: id(value) for key, value in vars(agent).items()}
    for seed in range(40):
        match = Match(rules, seed)
        play_on(match, [load_agent("random", rules)] * rules.players)
        review(match, agent)
    assert {key: id(value) for key, value in vars(agent).items()} == before


def test_very_long_games_are_replayed_elsewhere_and_share_their_room(client, monkeypatch):
    twin = Match(load_rules(COSTLY), 0)
    for _ in range(6):
        twin.play(twin.choice_of(load_agent("cautious", twin.rules)))
    actions = [each.action for each in twin.moves]
    monkeypatch.setattr(menus, "_LONG_RECORD", 2)
    monkeypatch.setattr(Match, "of_record", None)
    monkeypatch.setattr(tables, "_OWN_MOVES", 2)
    monkeypatch.setattr(tables, "_SHARED_MOVES", 5)
    view = load(client, COSTLY, actions).json
    assert view["log"] == twin.lines()
    assert load(client, COSTLY, [*actions, 9999]).json["error"].startswith("move 7: ")
    assert load(client, COSTLY, actions).status_code == 429
    view = move(client, view).json
    assert move(client, view).status_code == 429
    assert move(client, start(client).json).status_code == 200
    assert load(client, COSTLY, actions, replaces=view["id"]).status_code == 201


@pytest.fixture
def limited():
    limited = Worker(Limits(working_bytes=100e6, core_seconds=0.5, result_bytes=2e6))
    yield limited
    limited.close()


def test_a_worker_is_another_process_within_limits(limited):
    def job(report):
        print("not a reply")
        report("Counting", 0.5)
        return os.getpid(), np.arange(100_000)

    def spin(_report):
        while True:
            pass

    def hoard(_report):
        return np.ones(200_000_000, np.uint8), threading.Event().wait()

    reports = []
    pid, numbers = limited.run(job, lambda *told: reports.append(told))
    assert pid != os.getpid()
    assert reports[-1] == ("Counting", 0.5)
    assert numbers.tolist() == list(range(100_000))
    for greedy in (lambda _: np.ones(3_000_000, np.uint8), spin, hoard):
        with pytest.raises(TooLargeError, match="classroom server"):
            limited.run(greedy)
    assert not psutil.pid_exists(pid)


def test_a_job_is_not_refused_for_memory_that_an_earlier_one_left(limited):
    def leave_60_megabytes(_report):
        vars(os).setdefault("left", []).append(np.ones(60_000_000, np.uint8))
        # Only the watch on its memory ends this wait.
        return len(os.left) == 1 or threading.Event().wait()

    assert limited.run(leave_60_megabytes)
    assert limited.run(leave_60_megabytes)


def test_a_worker_outlives_a_crash_and_ends_when_idle(limited, monkeypatch):
    with pytest.raises(FoxError, match="cut short"):
        limited.run(lambda _: os._exit(1))
    monkeypatch.setattr(worker, "_IDLE_SECONDS", 0)
    pid = limited.run(lambda _: os.getpid())
    limited._idle.join(PATIENCE)
    assert not psutil.pid_exists(pid)


def test_only_so_many_jobs_wait_for_a_worker(monkeypatch):
    monkeypatch.setattr(worker, "_MOST_JOBS", 1)
    with Gate() as gate:
        monkeypatch.setattr(Worker, "_outcome", gate)
        gate.hold((busy := Worker()).run, None)
        with pytest.raises(TooManyRequests):
            busy.run(None)


PROXY = "https://Hub.example:443/user/zo%C3%AB/proxy/8000"


@pytest.mark.parametrize("prefix", ["", "/user/zo%C3%AB/proxy/8000"])
@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("hub.example", "https://hub.example", 200),
        ("localhost:8000", "https://hub.example", 200),
        ("localhost:8000", "https://localhost:8000", 200),
        ("localhost:8000", "http://localhost:8000", 200),
        ("inner.example:8007", "https://hub.example", 200),
        ("other.example", "https://hub.example", 403),
        ("hub.example.other.example", "https://hub.example", 403),
        ("hub.example", "https://other.example", 403),
        ("hub.example", "https://hub.example:8443", 403),
        ("hub.example", "http://hub.example", 403),
        ("hub.example", "null", 403),
    ],
)
def test_a_proxy_is_let_in_and_nobody_else(menu, prefix, host, origin, status):
    client = make_app(menu, Guard("127.0.0.1", [PROXY, "https://inner.example"])).test_client()
    reply = client.get(f"{prefix}/api/menu", headers={"Host": host, "Origin": origin})
    assert reply.status_code == status
    assert status == 200 or "is not named by a --proxy" in reply.json["error"]


@pytest.mark.parametrize(("proxies", "framers"), [([], "'none'"), ([PROXY], "https:")])
def test_the_page_may_be_framed_only_behind_a_proxy(menu, proxies, framers):
    client = make_app(menu, Guard("127.0.0.1", proxies)).test_client()
    policy = client.get("/api/menu").headers["Content-Security-Policy"]
    assert policy.endswith(f"frame-ancestors {framers}")
    reply = client.get("/api/menu", headers={"Origin": "https://localhost"})
    assert reply.status_code == (200 if proxies else 403)


@pytest.mark.parametrize(
    "url", ["", "hub.example", "http://hub.example", "https://*.example", "https://a@b.example/"]
)
def test_a_proxy_is_one_https_address(fox, url):
    status, _, errors = fox("serve", "--port=0", f"--proxy={url}")
    assert status != 0
    assert "--proxy takes the page's address" in errors
