import asyncio
import contextvars
import multiprocessing
import os
import re
import statistics
import threading

import pytest

from fox_agents import load_agent, solve
from fox_envs import Decisions, FoxError, Policy, TextPolicy, family
from fox_train import evaluate, tournament
from fox_train.evaluation import contest


def greedy_reader(prompt):
    """High dice go to an own fox and low dice to another's, and then to the one in front."""
    me = re.search(r"you are player (\d)", prompt)[1]
    faces = re.findall(r"\d+", re.search(r"faces of the fox die are (.*)", prompt)[1])
    is_high = int(re.search(r"has an? (\d+) to give", prompt)[1]) > statistics.mean(map(int, faces))
    foxes = re.findall(r"fox (\d) \(player (\d)\): gap (\d+)", prompt)
    owners, gaps = {fox: owner for fox, owner, _ in foxes}, {fox: int(gap) for fox, _, gap in foxes}

    def rank(fox):
        return (owners[fox] == me) != is_high, gaps[fox], (int(fox) - int(me)) % len(foxes)

    return f"I see.\nAnswer: fox {min(re.findall(r'move fox (.)', prompt), key=rank)}."


def rows(rules, agent, path, **arguments):
    evaluate(rules, {"it": agent}, csv=path, regret=False, **arguments)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "rules",
    ["fleeting-foxes-duel", "fleeting-foxes", family("race-tracks", "test", 10)],
    ids=["duel", "four players", "ten tracks"],
)
def test_a_reader_of_the_text_alone_plays_exactly_as_greedy(rules, tmp_path):
    greedy, moves = load_agent("greedy", rules), []

    class Checked(TextPolicy):
        def act(self, decisions):
            actions = super().act(decisions)
            assert actions.tolist() == greedy.act(decisions).tolist()
            moves.extend(actions)
            return actions

    read = rows(rules, Checked(greedy_reader, retries=0), tmp_path / "a.csv", games=200)
    assert read == rows(rules, "greedy", tmp_path / "b.csv", games=200)
    assert len(moves) > 1000


def test_an_unreadable_reply_is_asked_for_again_and_then_forfeits():
    prompts = []

    def mumble(prompt):
        prompts.append(prompt)
        return "hmm"

    (result,) = evaluate("outfoxed-mini", TextPolicy(mumble, retries=2), games=1).results
    assert (result.agent, result.outcomes["forfeit"]) == ("mumble", 1)
    assert ["Your last reply" in prompt for prompt in prompts] == [False, True, True]


def test_a_second_try_counts(tmp_path):
    shy = TextPolicy(lambda prompt: greedy_reader(prompt) if "Your last reply" in prompt else None)
    rules = "fleeting-foxes-mini"
    assert rows(rules, shy, tmp_path / "a.csv", games=20) == rows(
        rules, "greedy", tmp_path / "b.csv", games=20
    )


def test_a_perfect_player_wins_as_much_if_it_first_lists_the_moves():
    rules = "fleeting-foxes-mini"
    best = solve(rules).policy

    class Perfect(Policy):
        reads_story = may_forfeit = True

        def __init__(self, style):
            self.style = style

        def act(self, decisions):
            chosen = enumerate(best.act(decisions))
            names = [decisions.state(row).action_name(action) for row, action in chosen]
            asked = []

            def reply(prompt):
                if "Your last reply" in prompt:
                    return asked[-1]
                asked.append(name := names[len(asked)])
                moves = re.findall(r"^\d\. (move.*)", prompt, re.MULTILINE)
                return self.style("".join(f"- **{move}** is an option.\n" for move in moves), name)

            return TextPolicy(reply).act(decisions)

    agents = {
        "table": best,
        "terse": Perfect(lambda moves, name: name),
        "answers": Perfect(lambda moves, name: f"{moves}Answer: {name}"),
        "muses": Perfect(lambda moves, name: f"{moves}So {name} it is."),
    }
    table, terse, answers, muses = evaluate(rules, agents, games=60).results
    assert table.wins == terse.wins == answers.wins == muses.wins > 0
    assert answers.replies.unreadable == 0
    assert muses.replies.unreadable == terse.replies.total


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("concurrency", [1, 4])
def test_context_variables_reach_the_function(concurrency, is_async):
    trace, seen = contextvars.ContextVar("trace", default=None), []

    async def later(prompt):
        await asyncio.sleep(0)
        seen.append(trace.get())

    reply = later if is_async else lambda prompt: seen.append(trace.get())
    for name in ("first", "second"):
        trace.set(name)
        evaluate("outfoxed-mini", TextPolicy(reply, concurrency=concurrency, retries=0), games=8)
    assert seen == ["first"] * 8 + ["second"] * 8


def test_context_variables_reach_a_policy_on_an_evaluations_threads(monkeypatch):
    trace, seen = contextvars.ContextVar("trace", default=None), set()

    class Safe(Policy):
        thread_safe = True

        def act(self, decisions):
            seen.add((trace.get(), threading.current_thread() is threading.main_thread()))
            return decisions.masks.argmax(axis=1)

    monkeypatch.setattr(contest, "BATCH_SIZE", 4)
    trace.set("mine")
    evaluate("outfoxed-mini", Safe(), games=8, threads=2, regret=False)
    assert seen == {("mine", True), ("mine", False)}


def test_calls_run_side_by_side():
    all_four = threading.Barrier(4, timeout=60)

    def waiting(prompt):
        all_four.wait()

    policy = TextPolicy(waiting, concurrency=4, retries=0)
    assert evaluate("outfoxed-mini", policy, games=8).results[0].outcomes["forfeit"] == 1


def test_an_async_function_stays_on_one_loop(tmp_path):
    loops = set()

    async def reader(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return greedy_reader(prompt)

    rules, policy = "fleeting-foxes-mini", TextPolicy(reader, concurrency=3)
    assert rows(rules, policy, tmp_path / "a.csv", games=20) == rows(
        rules, "greedy", tmp_path / "b.csv", games=20
    )
    assert len(loops) == 1


def test_from_memory_an_earlier_answer_is_only_in_the_story():
    prompts = []

    def searching(prompt):
        prompts.append(prompt)
        return (re.findall(r"\d+\. (move to paw space.*)", prompt) or ["1"])[0]

    evaluation = evaluate("outfoxed-memory", TextPolicy(searching), games=5, regret=False)
    assert evaluation.results[0].perfect_recall
    forgetting = TextPolicy(lambda prompt: None, events=0)
    assert not evaluate("outfoxed-memory", forgetting, games=1).results[0].perfect_recall
    answers = re.compile(r"The thief (wears|does not wear)")
    tables = [
        each.partition("The table now")[2] for each in prompts if len(answers.findall(each)) > 1
    ]
    assert tables
    assert all(len(re.findall(r"\w+ (yes|no)\b", table)) <= 1 for table in tables)


def test_a_story_can_be_cut_short():
    prompts = []
    policy = TextPolicy(lambda text: prompts.append(text) or greedy_reader(text), events=2)
    evaluate("fleeting-foxes-duel", policy, games=2, regret=False)
    story = re.search(r"The story so far:\n(.*?)\n\n", prompts[-1], re.DOTALL)[1].splitlines()
    assert story[0] == "(Earlier events are left out.)"
    assert len(story) == 3


def test_it_can_hold_the_other_seats(tmp_path):
    rules, reader = "fleeting-foxes-mini", TextPolicy(greedy_reader, name="greedy")
    assert rows(rules, "random", tmp_path / "a.csv", games=30, opponent=reader) == rows(
        rules, "random", tmp_path / "b.csv", games=30
    )


def test_a_tournament_names_a_reader_that_gives_no_move():
    agents = ["greedy", TextPolicy(lambda prompt: calls.append(prompt), name="mute", retries=0)]
    calls = []
    with pytest.raises(FoxError, match="mute: it named no move"):
        tournament("fleeting-foxes-mini", agents, games=400)
    assert len(calls) <= 400


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_async_function_works_in_a_forked_process():
    async def reader(prompt):
        return greedy_reader(prompt)

    def play():
        evaluate("fleeting-foxes-mini", TextPolicy(reader), games=2, regret=False)

    play()
    child = multiprocessing.get_context("fork").Process(target=play, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TextPolicy("gpt"), "a function from a prompt"),
        (lambda: TextPolicy(str, name=4), "name should be some text"),
        (lambda: Decisions.of([], seed=-1), "seed should be at least 0"),
        (lambda: Decisions.of([], dealer=0), "dealer should be a Dealer"),
        (lambda: load_agent("random", "outfoxed", progress="no"), "True or False"),
        (lambda: TextPolicy(str, concurrency=0), "concurrency"),
        (lambda: evaluate("outfoxed", TextPolicy(lambda text: [text]), games=1), "not a list"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(FoxError, match=message):
        make()
