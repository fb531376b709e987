import json
import pickle
import signal
import socket
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import pytest

from fox_agents import ChatModel
from fox_envs import FoxError, TextPolicy
from fox_train import evaluate
from support.chat_server import by_its_prompt, chat_server, completion

RULES, KEY = "fleeting-foxes-mini", "sk-secret-0123456789"
# A test run in the background ignores that signal, and so would its children.
HEARING_CTRL_C = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "from fox_train.cli import main; sys.exit(main())"
)
RATE_LIMIT = 429, {"error": {"message": "Slow down"}}


@pytest.fixture
def server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with chat_server() as made:
        yield made


@pytest.fixture
def ask(fox, server):
    def run(*options, rules=RULES, command="eval"):
        return fox(command, rules, "--model", "org/small", "--base-url", server.url, *options)

    return run


@pytest.fixture(scope="module")
def unbroken():
    """By another route: the server's function, with no client."""
    return evaluate(RULES, TextPolicy(by_its_prompt, name="org/small")).results[0]


def is_unbroken(output, unbroken):
    found = json.loads(output)["results"][0]
    calls = unbroken.replies.total
    assert found["replies"] == {
        **{"total": calls, "unreadable": 0, "empty": 0, "cut_off": 0},
        **{"input_tokens": 100 * calls, "output_tokens": 7 * calls},
    }
    return (found["games"], found["wins"], found["regret"]) == (20, unbroken.wins, unbroken.regret)


def test_one_command_scores_a_model_and_keeps_its_calls(ask, server, unbroken):
    status, out, err = ask()
    assert status == 0
    about = int(err.split("20 games take about ")[1].split()[0])
    assert 0.6 < about / unbroken.replies.total < 1.6
    assert f"org/small: {unbroken.replies.total} calls, with " in out
    assert all(script in out for script in ("greedy", "lookahead", "random"))
    (folder,) = Path("evals").iterdir()
    assert f"The calls are in {folder}" in out
    assert is_unbroken((folder / "result.json").read_bytes(), unbroken)
    calls = [*map(json.loads, (folder / "agent-0.jsonl").read_bytes().splitlines())]
    assert sorted(call["prompt"] for call in calls) == sorted(server.answered)
    assert sum(call["loss"] for call in calls) / 20 == pytest.approx(unbroken.regret)
    for call in calls:
        assert call["reply"] == by_its_prompt(call["prompt"])
        assert call["reasoning"] == f"{len(call['prompt'])} letters"
        assert call["move"].startswith(f"move fox {call['reply'][-1]}")


def test_rate_limits_errors_and_time_outs_change_no_figure(ask, server, unbroken):
    def trouble(number, prompt):
        if number == 5:
            server.closing.wait()
        return [RATE_LIMIT, None, (200, {"error": {"code": 429}}), (503, "busy"), None, None][
            number % 6
        ]

    server.trouble = trouble
    status, out, _ = ask("--json", "--timeout", 1)
    assert status == 0
    assert is_unbroken(out, unbroken)
    assert len(server.requests) > 1.5 * unbroken.replies.total


def test_after_a_lasting_rate_limit_the_same_command_pays_for_no_call_twice(ask, server, unbroken):
    server.trouble = lambda number, prompt: RATE_LIMIT if number >= 50 else None
    status, _, err = ask("--json", "--max-retries", 1)
    assert status == 2
    assert "answered 429: Slow down" in err
    assert "keeps every call, and the same command goes on" in err
    server.trouble = lambda number, prompt: None
    status, out, err = ask("--json")
    assert "holds 50, which are not made again" in err
    assert is_unbroken(out, unbroken)
    assert len(server.answered) == unbroken.replies.total


def test_after_a_kill_it_goes_on(ask, server, unbroken):
    reached = threading.Event()

    def trouble(number, prompt):
        if number == 30:
            reached.set()
            server.closing.wait()
            return RATE_LIMIT
        return None

    server.trouble = trouble
    command = ["eval", RULES, "--model", "org/small", "--base-url", server.url, "--json"]
    with subprocess.Popen([sys.executable, "-m", "fox_train", *command, "--concurrency=1"]) as run:
        was_reached = reached.wait(300)
        run.kill()
    assert was_reached
    (calls,) = Path("evals").glob("*/agent-0.jsonl")
    with calls.open("ab") as file:
        file.write(b'{"version": 1, "agent": "org/sm')
    status, out, err = ask("--json")
    assert (status, "warning" in err) == (0, False)
    assert is_unbroken(out, unbroken)
    lines = [*map(json.loads, calls.read_bytes().splitlines())]
    assert len(lines) == len(server.answered) == unbroken.replies.total


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize(("presses", "kept"), [(1, 8), (2, 0)])
def test_ctrl_c_keeps_the_calls_under_way_unless_it_is_pressed_again(fox, server, presses, kept):
    all_asked = threading.Barrier(9, timeout=300)

    def trouble(number, prompt):
        all_asked.wait()
        server.closing.wait()

    server.trouble = trouble
    command = [sys.executable, "-c", HEARING_CTRL_C, "eval", RULES, "--model", "m"]
    with subprocess.Popen([*command, "--base-url", server.url], stderr=subprocess.PIPE) as run:
        all_asked.wait()
        run.send_signal(signal.SIGINT)
        assert any(b"waiting to keep the 8 calls" in line for line in run.stderr)
        run.send_signal(signal.SIGINT) if presses == 2 else server.closing.set()
        assert run.wait(60) != 0
    assert sum(file.read_bytes().count(b"\n") for file in Path().glob("evals/*/*.jsonl")) == kept
    assert len(server.requests) == 8


def test_a_finished_folder_is_reused_only_by_name(ask, server, unbroken):
    ask("--games", 10)
    paid = len(server.answered)
    ask("--games", 10)
    assert len(server.answered) == 2 * paid
    _, out, _ = ask("--out", f"evals/{RULES}-1", "--explain", "--json")
    assert is_unbroken(out, unbroken)
    assert len(server.answered) == paid + unbroken.replies.total


def test_other_sampling_does_not_join_the_stored_calls(ask, server):
    server.trouble = lambda number, prompt: (400, "no") if number == 3 else None
    assert ask("--concurrency", 1)[0] == 2
    assert "have changed" in ask("--temperature", 0.5, "--out", f"evals/{RULES}-1")[2]
    assert f"{RULES}-2 keeps them" in ask("--temperature", 0.5, "--games", 2)[2]


def test_empty_and_cut_off_replies_are_counted_and_asked_for_again(ask, server):
    blanks = [
        completion(None, "length", reasoning="Hmm"),
        completion(""),
        completion("Let me", "length"),
    ]
    server.trouble = lambda number, prompt: blanks[number // 2] if number in (0, 2, 4) else None
    _, out, _ = ask("--games", 2, "--concurrency", 1, "--json")
    (found,) = json.loads(out)["results"]
    assert [found["replies"][key] for key in ("unreadable", "empty", "cut_off")] == [3, 2, 2]
    assert (found["replies"]["total"], found["outcomes"]["forfeit"]) == (len(server.requests), 0)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, "<html>A page</html>"), "no chat completion: '<html>A page"),
        ((200, {"choices": None, "error": {"message": "Upstream"}}), "502: Upstream"),
        (completion("", "error"), "answered 502"),
        ((404, {"error": {"message": "No such\x1b[2J model"}}), r"No such\x1b[2J model; check"),
        ((401, {"error": {"message": "Who?"}}), "--api-key-env"),
    ],
)
def test_a_servers_fault_is_no_forfeit(ask, server, answer, message):
    server.trouble = lambda number, prompt: answer
    status, _, err = ask()
    assert (status, message in err) == (2, True)
    assert "keeps every call" not in err
    assert not [*Path("evals").iterdir()]


def test_a_wrong_address_is_told_at_the_first_try(fox, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("it waited to try again"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = "http://{}:{}/v1".format(*deaf.getsockname())
        status, _, err = fox("eval", RULES, "--model", "m", "--base-url", url)
    assert (status, f"{url} cannot be reached" in err) == (2, True)


def test_the_options_reach_the_server(ask, server):
    sampling = "--temperature", 0.2, "--max-tokens", 64, "--system", "Be brief."
    ask("--games", 2, *sampling, "--option", "top_p=0.9", "--option", "reasoning_effort=low")
    request = server.requests[0]
    system, user = request["body"].pop("messages")
    assert (system, user["role"]) == ({"role": "system", "content": "Be brief."}, "user")
    assert request["path"] == "/v1/chat/completions"
    assert request["body"] == {
        **{"model": "org/small", "temperature": 0.2, "max_tokens": 64},
        **{"top_p": 0.9, "reasoning_effort": "low"},
    }


def test_calls_are_made_side_by_side(ask, server):
    together = threading.Barrier(4, timeout=60)

    def trouble(number, prompt):
        if number < 4:
            together.wait()

    server.trouble = trouble
    assert ask("--concurrency", 4, "--max-retries", 0)[0] == 0


@pytest.mark.parametrize("is_in_environment", [False, True])
def test_what_is_meant_for_openai_reaches_no_other_host(server, monkeypatch, is_in_environment):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}\nX-Token: {KEY}")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    evaluate(RULES, ChatModel("m", None if is_in_environment else server.url), games=2)
    assert server.requests
    assert not any(KEY in str(each["headers"]) for each in server.requests)
    assert not any("authorization" in each["headers"] for each in server.requests)


def test_a_named_key_is_sent_and_is_never_stored_or_printed(ask, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\r\n")
    echoes = {3: completion(f"{KEY}\nAnswer: 1", reasoning=KEY), 9: (401, {"error": f"Bad {KEY}"})}
    server.trouble = lambda number, prompt: echoes.get(number)
    status, *printed = ask("--api-key-env", "MY_KEY", "--concurrency", 1)
    assert status == 2
    assert {each["headers"]["authorization"] for each in server.requests} == {f"Bearer {KEY}"}
    stored = [file.read_text() for file in Path("evals").glob("*/*")]
    assert "Bad [key]" in printed[1]
    assert not any(KEY in text for text in (*printed, *stored))

    model = ChatModel("m", server.url, api_key_env="MY_KEY")
    assert KEY.encode() not in pickle.dumps(model)
    server.trouble = lambda number, prompt: echoes[9]
    with pytest.raises(FoxError) as raised:
        evaluate(RULES, pickle.loads(pickle.dumps(model)))
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_key_does_not_follow_a_redirect(ask, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with chat_server() as other:
        server.trouble = lambda number, prompt: (307, "", {"location": f"{other.url}/chat"})
        status, _, err = ask("--api-key-env", "MY_KEY")
        assert (status, other.requests, "answered 307" in err) == (2, [], True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--api-key-env", KEY], "and not the key"),
        (["--api-key-env", "NOT_SET_HERE"], "NOT_SET_HERE holds no key"),
        (["--base-url", f"http://me:{KEY}@127.0.0.1/v1"], "no password or query"),
        (["--base-url", f"http://127.0.0.1/v1?key={KEY}"], "no password or query"),
        (["--base-url", "127.0.0.1:8000"], "should look like"),
        (["--temperature", "nan"], "temperature should be"),
        (["--option", "stream=true"], "stream is not an option"),
        (["--option", f"api_key={KEY}"], "use --api-key-env"),
        (["--option", "top_p"], "key=value"),
        (["--concurrency", 0], "at least 1"),
    ],
)
def test_a_mistake_is_told_before_any_call(ask, server, options, message):
    status, _, err = ask(*options)
    assert (status, message in err, KEY in err, server.requests) == (2, True, False, [])


def test_openai_itself_needs_its_key(fox, server):
    with pytest.raises(FoxError, match="OPENAI_API_KEY holds no key"):
        ChatModel("m")
    assert "--base-url is about a --model" in fox("eval", RULES, "--base-url", server.url)[2]


def test_puzzles_go_on_after_a_failure(ask, fox, server):
    fox("puzzles", RULES, "--count", 40, "--out", "set.jsonl")
    server.trouble = lambda number, prompt: (400, "no") if number == 25 else None
    status, _, err = ask("--json", rules="set.jsonl")
    assert (status, "40 puzzles take about 40 calls" in err) == (2, True)
    _, broken, _ = ask("--json", rules="set.jsonl")
    assert len(server.answered) == 40
    assert broken == ask("--json", rules="set.jsonl")[1]
    assert len(server.answered) == 80


def test_a_diagnosis_goes_on_after_a_failure(ask, server, unbroken):
    server.trouble = lambda number, prompt: (400, "no") if number == 40 else None
    assert ask("--json", command="diagnose")[0] == 2
    _, out, _ = ask("--json", command="diagnose")
    assert is_unbroken(out, unbroken)
    assert len(server.answered) == unbroken.replies.total
