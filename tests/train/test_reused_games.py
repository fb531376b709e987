"""A folder's games go only to an agent that is known, or said, to be the one that played them."""

import json
import sys
import types

import numpy as np
import pytest

from fox_agents import MCTS, as_mdp, load_agent
from fox_agents.outfoxed.cautious import Cautious
from fox_envs import FoxError, TextPolicy, load_rules
from fox_envs.catalog import TEXT_VERSION
from fox_train import evaluate
from support.fallible import Flaky

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"


def function():
    return lambda observation, mask: mask.argmax()


def reader(asked=None, **arguments):
    def reply(prompt):
        if asked is not None:
            asked.append(prompt)
        return prompt.split("Legal moves:\n")[1].splitlines()[0]

    return TextPolicy(reply, **arguments)


def guided():
    return MCTS(2, guide=lambda decisions: (decisions.masks, np.full(len(decisions), 0.5)))


def table():
    mdp = as_mdp(CASE)
    return mdp.agent(mdp.masks.argmax(axis=1))


class Careful(Cautious):
    name = "careful"


def run(out, agent, role="agents", **arguments):
    rules = RACE if role == "opponent" else CASE
    sides = {"agents": "random", role: agent}
    return evaluate(rules, **sides, games=4, regret=False, out=out, **arguments)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


@pytest.mark.parametrize(
    ("make", "role"),
    [
        *((make, "agents") for make in (function, reader, Flaky, guided, Careful, table)),
        (function, "opponent"),
        (reader, "partner"),
    ],
)
def test_code_without_a_name_needs_the_users_word(make, role, tmp_path):
    first, before = run(tmp_path, make(), role), contents(tmp_path)
    with pytest.raises(FoxError, match=r"may have been other code.*unchanged=True"):
        run(tmp_path, make(), role)
    assert contents(tmp_path) == before
    assert run(tmp_path, make(), role, unchanged=True) == first


def named_flaky():
    agent = Flaky()
    agent.name = "mine"
    return agent


@pytest.mark.parametrize(
    ("make", "role"),
    [
        (lambda: {"mine": function()}, "agents"),
        (lambda: reader(name="model"), "agents"),
        (lambda: reader(name="model"), "opponent"),
        (named_flaky, "partner"),
        (lambda: ["optimal", MCTS(2), load_agent("cautious", [CASE])], "agents"),
        (lambda: "optimal", "partner"),
    ],
)
def test_an_agent_that_is_named_or_known_goes_on(make, role, tmp_path):
    assert run(tmp_path, make(), role) == run(tmp_path, make(), role)


def test_a_failure_says_what_going_on_takes(tmp_path):
    with pytest.raises(TimeoutError, match=r"goes on from there if you say .*--unchanged"):
        run(tmp_path / "a", Flaky(2))
    with pytest.raises(TimeoutError, match=r"goes on from there$"):
        run(tmp_path / "b", {"mine": Flaky(2)})


def test_a_reader_with_other_prompts_is_another_agent(tmp_path, monkeypatch):
    run(tmp_path, reader(name="model"))
    for change in ({"events": 2}, {"retries": 0}):
        with pytest.raises(FoxError, match="settings of model have changed"):
            run(tmp_path, reader(name="model", **change), unchanged=True)
    monkeypatch.setattr("fox_envs.text.policy.TEXT_VERSION", TEXT_VERSION + 1)
    with pytest.raises(FoxError, match="prompts, weights or settings of model have changed"):
        run(tmp_path, reader(name="model"))


def test_a_table_that_was_solved_again_is_the_same_judge(tmp_path):
    first = evaluate(RACE, "random", games=4, out=tmp_path)
    settings = json.loads((tmp_path / "evaluation.json").read_bytes())
    settings["judge"]["digest"] = "0" * 16
    (tmp_path / "evaluation.json").write_text(json.dumps(settings))
    assert evaluate(RACE, "random", games=4, out=tmp_path) == first


def test_the_command_knows_a_reader_by_its_name(fox, monkeypatch):
    def asks(name, *more):
        asked = []
        monkeypatch.setitem(sys.modules, "llm", types.SimpleNamespace(it=reader(asked, name=name)))
        line = "eval", CASE, "--agent", "llm:it", "--games", 4, "--out", "out", "--json"
        status, printed, _ = fox(*line, *more)
        return status or json.loads(printed)["results"][0]["agent"], bool(asked)

    assert [asks("small"), asks("large"), asks("small")] == [
        ("small", True),
        ("large", True),
        ("small", False),
    ]
    assert [asks(None), asks(None), asks(None, "--unchanged")] == [
        ("llm:it", True),
        (2, False),
        ("llm:it", False),
    ]


def test_from_memory_games_that_were_played_on_a_teams_observations_are_not_reused(
    tmp_path, monkeypatch
):
    def play():
        rules, agents = load_rules(CASE, from_memory=True), {"first": function()}
        return evaluate(rules, agents, partner="detective", games=8, regret=False, out=tmp_path)

    with monkeypatch.context() as earlier:
        earlier.setattr("fox_train.evaluation.stored_agent._view", lambda *_: b"")
        play()
    with pytest.raises(FoxError, match="first have changed"):
        play()
