import asyncio
import csv
import json
import random
import re
import tempfile
from pathlib import Path

import pytest

from fox_agents import Pool
from fox_envs import FoxError, Reply, TextPolicy, family
from fox_envs.text import event_loops
from fox_train import diagnose, evaluate
from fox_train.evaluation import trial
from support.chat_server import by_its_prompt

RULES = "fleeting-foxes-mini"
FICKLE = """
import random, re
from fox_envs import TextPolicy

calls, limit = [], None

def reply(prompt):
    if len(calls) == limit:
        raise TimeoutError
    calls.append(prompt)
    numbers = re.findall(r"^(\\d+)\\. ", prompt.rpartition("Legal moves:")[2], re.M)
    move = random.Random(len(calls)).choice(numbers)
    return f"<think>Call {len(calls)} <b>\\x1b[2J</think>\\nAnswer: {move}"

agent, unnamed = TextPolicy(reply, name="fickle"), TextPolicy(reply)
"""


class Model:
    """It fails once it has answered `limit` times."""

    def __init__(self, limit=None, reply=by_its_prompt, **arguments):
        self.prompts, self.limit, self._reply = [], limit, reply
        self.policy = TextPolicy(self, name="model", **arguments)

    def __call__(self, prompt):
        if len(self.prompts) == self.limit:
            raise TimeoutError
        self.prompts.append(prompt)
        return self._reply(prompt)


@pytest.fixture
def fickle(fox, monkeypatch, request):
    """A module whose model answers differently when it is asked again."""
    name = "fickle_" + re.sub(r"\W", "_", request.node.name)
    Path(f"{name}.py").write_text(FICKLE)
    monkeypatch.syspath_prepend(Path.cwd())
    return __import__(name)


def lines_of(folder, place=0):
    return [*map(json.loads, Path(folder, f"agent-{place}.jsonl").read_bytes().splitlines())]


@pytest.mark.parametrize(
    ("rules", "sides"),
    [
        ("outfoxed-mini", lambda model: {"agents": model}),
        (family("race-tracks", "test", 2), lambda model: {"agents": model}),
        (RULES, lambda model: {"agents": "greedy", "opponent": model}),
        (RULES, lambda model: {"agents": model, "opponent": Pool([model, "random"])}),
        ("outfoxed-mini", lambda model: {"agents": model, "partner": "detective"}),
        ("outfoxed-memory", lambda model: {"agents": model, "games": 2}),
    ],
)
def test_without_a_folder_no_call_is_lost(rules, sides, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    unbroken = evaluate(rules, **sides((whole := Model()).policy))
    assert not [*tmp_path.iterdir()]
    model = Model(len(whole.prompts) // 2)
    with pytest.raises(TimeoutError) as raised:
        evaluate(rules, **sides(model.policy))
    (folder,) = tmp_path.iterdir()
    assert f"{folder} keeps every call" in raised.value.__notes__[-1]
    model.limit = None
    assert evaluate(rules, **sides(model.policy), out=folder) == unbroken
    assert sorted(model.prompts) == sorted(whole.prompts)


@pytest.mark.parametrize(("rules", "is_exact"), [("outfoxed-mini", True), ("outfoxed", False)])
def test_each_call_has_the_loss_that_a_diagnosis_finds(rules, is_exact, tmp_path):
    def reply(prompt):
        return by_its_prompt(prompt) if len(prompt) % 3 or "Your last" in prompt else "Hmm"

    evaluate(rules, TextPolicy(reply, name="model"), games=3, out=tmp_path)
    found, calls = diagnose(tmp_path).decisions, lines_of(tmp_path)
    read = sorted((call["game"], call["step"], call["loss"]) for call in calls if call["move"])
    assert [each[:2] for each in read] == [*zip(found["game"], found["step"], strict=True)]
    assert [each[2] for each in read] == pytest.approx(found["loss"], abs=1e-6)
    assert {call["exact"] for call in calls if call["move"]} == {is_exact}
    assert {call["loss"] for call in calls if call["reply"] == "Hmm"} == {None}


def test_mistakes_quote_the_reply_that_made_them(fox, fickle):
    _, out, _ = fox("eval", RULES, "--agent", f"{fickle.__name__}:agent", "--explain")
    assert "It replied:\n   > <think>Call " in out
    assert "\x1b" not in out
    folder, paid = Path(f"evals/{RULES}-1"), len(fickle.calls)
    mistakes = json.loads((folder / "result.json").read_bytes())["results"][0]["costliest"]
    assert mistakes
    for mistake in mistakes:
        prompt = fickle.calls[int(mistake["reasoning"].split()[1]) - 1]
        assert mistake["position"] in prompt
        assert mistake["chosen"].startswith(f"move fox {mistake['reply'][-1]}")

    status, out, _ = fox("diagnose", folder, "--out", "page")
    page = Path("page/index.html").read_text()
    assert (status, len(fickle.calls), "It replied:" in out) == (0, paid, True)
    assert "&lt;think&gt;Call " in page
    assert "<b>\\x1b" not in page


@pytest.mark.parametrize("rules", [RULES, "outfoxed-mini", "race-tracks:test:2"])
def test_a_replay_shows_the_stored_game(fox, fickle, rules):
    agent = "--agent", f"{fickle.__name__}:agent"
    fox("eval", rules, *agent, "--games", 8, "--csv", "games.csv")
    (folder,), paid = Path("evals").iterdir(), len(fickle.calls)
    with Path("games.csv").open(encoding="utf-8-sig") as file:
        rows = [*csv.DictReader(file)]
    for game, row in enumerate(rows):
        status, out, _ = fox("replay", folder, "--game", game)
        said = [call["reasoning"].split()[1] for call in lines_of(folder) if call["game"] == game]
        assert (status, re.findall(r"Call (\d+)", out)) == (0, said)
        win = "Everyone wins" if rules == "outfoxed-mini" else f"layer {row['seat']} wins"
        assert (win in out) == (row["won"] == "1")
    place = ["--rule-set", 1] * (":" in rules)
    _, again, err = fox("replay", rules, *agent, "--game", 7, *place)
    assert (again.splitlines()[1:], len(fickle.calls)) == (out.splitlines()[1:], paid)
    assert str(folder) in err
    assert "asked again" in fox("replay", rules, *agent, "--game", 7, "--seed", 1, *place)[2]


def test_a_replay_ends_at_a_forfeit(fox):
    evaluate(RULES, TextPolicy(lambda prompt: "Pass", name="mute"), games=2, out="kept")
    status, out, _ = fox("replay", "kept")
    assert (status, out.count("> Pass")) == (0, 2)
    assert "Player 0 names no legal move, and forfeits." in out


def test_a_folder_runs_no_code_that_it_names(fox, fickle):
    Path("rival.py").write_text("def first(seen, mask):\n    return mask.argmax()\n")
    players = "--agent", f"{fickle.__name__}:agent", "--opponent", "rival:first"
    fox("eval", RULES, *players, "--games", 2, "--out", "kept")
    assert "give it again with --opponent" in fox("replay", "kept")[2]
    assert fox("replay", "kept", "--opponent", "rival:first")[0] == 0


def test_an_unfinished_folder_is_not_made_up_for(tmp_path):
    with pytest.raises(TimeoutError):
        evaluate(RULES, Model(5).policy, out=tmp_path)
    with pytest.raises(FoxError, match="lacks a reply of model"):
        diagnose(tmp_path)


def test_unnamed_code_goes_on_only_on_the_users_word(fox, fickle):
    command = "eval", RULES, "--agent", f"{fickle.__name__}:unnamed", "--games", 4
    fickle.limit = 5
    with pytest.raises(TimeoutError) as raised:
        fox(*command)
    assert "--unchanged" in raised.value.__notes__[-1]
    fickle.limit = None
    assert f"{RULES}-2 keeps them" in fox(*command)[2]
    assert f"{RULES}-1 holds 5" in fox(*command, "--unchanged")[2]


def test_other_agents_leave_no_folder(fox):
    assert fox("eval", RULES, "--games", 4)[0] == 0
    assert not Path("evals").exists()


def test_more_games_do_not_cost_another_agent_its_own(tmp_path):
    agents = {"model": Model().policy, "slow": lambda seen, mask: mask.argmax()}
    evaluate(RULES, agents, games=2, out=tmp_path)
    with pytest.raises(FoxError, match="games 2, not 4"):
        evaluate(RULES, agents, games=4, out=tmp_path)


def test_a_damaged_line_costs_only_its_own_call(tmp_path):
    before = evaluate(RULES, Model().policy, games=4, out=tmp_path)
    (tmp_path / "agent-0.games").unlink()
    lines = (calls := tmp_path / "agent-0.jsonl").read_bytes().splitlines()
    lines[2] = lines[2][:40]
    calls.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    with pytest.warns(UserWarning, match="line 3 is damaged"):
        assert evaluate(RULES, (model := Model()).policy, games=4, out=tmp_path) == before
    assert len(model.prompts) == 1
    assert calls.read_bytes().count(b"\n") == len(lines) + 1


def test_progress_moves_with_each_call(monkeypatch):
    shares = []

    def play(terms, entries, threads, counters, report, *rest, whole=trial.play, **named):
        whole(terms, entries, threads, counters, lambda _, at: shares.append(at), *rest, **named)

    monkeypatch.setattr(trial, "play", play)
    evaluate(RULES, [Model().policy, "greedy"])
    assert shares == sorted(shares)
    assert sum(0.1 < share < 0.9 for share in {*shares}) > 20


def test_a_reply_of_ones_own_counts_its_tokens():
    model = Model(reply=lambda prompt: Reply(by_its_prompt(prompt), input_tokens=len(prompt)))
    (result,) = evaluate(RULES, model.policy, games=2).results
    assert result.replies.input_tokens == sum(map(len, model.prompts))
    with pytest.raises(FoxError, match="text should be text, not a list"):
        Reply(["Answer: 1"])


class BoundClient:
    """As an HTTP client's connections do, its replies come from the loop that made it."""

    def __init__(self):
        self.loop = asyncio.get_running_loop()

    async def __call__(self, prompt):
        reply = self.loop.create_future()
        self.loop.call_soon_threadsafe(reply.set_result, by_its_prompt(prompt))
        return await reply


def test_a_client_bound_to_a_notebooks_loop_gets_advice_that_works():
    async def notebook():
        agent = TextPolicy(BoundClient(), name="model", concurrency=2)
        with pytest.raises(RuntimeError) as raised:
            evaluate(RULES, agent, games=4)
        assert "await asyncio.to_thread(evaluate" in " ".join(raised.value.__notes__)
        return await asyncio.to_thread(evaluate, RULES, agent, games=4)

    assert asyncio.run(notebook()) == evaluate(RULES, Model().policy, games=4)


def test_a_client_that_waits_on_a_blocked_loop_gets_advice_once(monkeypatch):
    monkeypatch.setattr(event_loops, "SECONDS_UNTIL_ADVICE", 0)

    async def slow(prompt):
        await asyncio.sleep(0.05)
        return random.Random(0).choice(["reveal", "search"])

    async def notebook():
        evaluate("outfoxed-mini", TextPolicy(slow, retries=0), games=1)

    with pytest.warns(UserWarning, match="to_thread") as said:
        asyncio.run(notebook())
    assert len(said) == 1
