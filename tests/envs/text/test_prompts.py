"""A reader is told all that its judge knows."""

import re

import numpy as np
import pytest

from fox_agents import agent_names, load_agent, solve
from fox_envs import Decisions, FoxError, TextPolicy, load_rules
from fox_envs.adapters.text_env import FoxTextEnv
from fox_train import evaluate

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
# Only what Damson wears differs from the mini's deck.
DECK = {"Ash": ["hat"], "Birch": ["hat", "scarf"], "Cedar": ["cane", "scarf"], "Damson": ["scarf"]}
TINY = {"board": "aSb", "suspects": dict(list(DECK.items())[:3]), "die": ["eye", 1]}
REMEMBERED = load_rules(CASE, from_memory=True, **TINY)


def judged_prompts(rules, events, **others):
    env, rng = FoxTextEnv(rules, events=events, **others), np.random.default_rng(0)
    judge = solve(rules, **others).policy
    for seed in range(60):
        (prompt, info), ended = env.reset(seed=seed), False
        while not ended:
            yield prompt, judge.action_values(Decisions.of([env.get_state()]))[0]
            lasting = [move for move in info["moves"] if "accuse" not in move] or info["moves"]
            prompt, _, ended, _, info = env.step(str(rng.choice(lasting)))


@pytest.mark.parametrize(
    ("events", "settings"),
    [
        (0, [(CASE, {}), (load_rules(CASE, suspects=DECK), {})]),
        (0, [(CASE, {}), *((CASE, {"partner": each}) for each in ("random", "detective"))]),
        (0, [(RACE, {"opponent": each}) for each in ("greedy", "random")]),
        (None, [(REMEMBERED, {}), (REMEMBERED, {"partner": "random"})]),
    ],
    ids=["decks", "partners", "opponents", "from memory"],
)
def test_equal_prompts_have_equal_action_values(events, settings):
    first, repeats = {}, 0
    for rules, others in settings:
        for prompt, values in judged_prompts(rules, events, **others):
            repeats += prompt in first
            np.testing.assert_allclose(first.setdefault(prompt, values), values, atol=1e-6)
    assert repeats > 40


def section(prompt, heading):
    return prompt.split(f"{heading}:\n")[1].split("\n\n")[0]


@pytest.mark.parametrize("rules", [RACE, CASE])
def test_each_built_in_agent_is_described_in_its_own_way(rules):
    names = agent_names(rules)
    role = "opponent" if rules == RACE else "partner"
    for played in (rules, [rules]):
        envs = (FoxTextEnv(played, seat=0, **{role: load_agent(name, played)}) for name in names)
        told = {section(env.reset(seed=0)[0], "The other players") for env in envs}
        assert len(told) == len(names)
        assert not any("not known" in each for each in told)


def test_partners_are_described_by_their_seats():
    class Mine(type(load_agent("cautious", CASE))):
        pass

    described = Mine()
    described.manner = "is très prudent"
    env = FoxTextEnv("outfoxed", seat=2, partner=[described, Mine(), described])
    prompt, _ = env.reset(seed=0)
    assert section(prompt, "The other players").splitlines() == [
        "Player 0 chooses for itself, in a way that is not known.",
        "Each of players 1 and 3 is très prudent.",
    ]
    assert env.observation_space.contains(prompt)
    described.manner = None
    with pytest.raises(FoxError, match="manner of Mine should be text"):
        FoxTextEnv("outfoxed", partner=described)


@pytest.mark.parametrize(("rules", "others"), [(RACE, ["--opponent", "random"]), (CASE, [])])
def test_a_replay_shows_a_reader_the_prompts_of_its_evaluation(rules, others, fox, monkeypatch):
    prompts = []

    def reply(prompt):
        prompts.append(prompt)
        return section(prompt, "Legal moves").splitlines()[0]

    monkeypatch.setattr(f"{__name__}.READER", TextPolicy(reply), raising=False)
    line = rules, "--agent", f"{__name__}:READER", *others
    assert fox("replay", *line, "--game", 0)[0] == 0
    replayed = set(prompts)
    prompts.clear()
    assert fox("eval", *line, "--games", 1)[0] == 0
    assert replayed <= set(prompts)
    assert all(("at random, each" in each) == bool(others) for each in replayed)


def test_a_reader_in_another_seat_is_told_of_the_agent():
    prompts = []

    def reply(prompt):
        prompts.append(prompt)
        return section(prompt, "Legal moves").splitlines()[0]

    evaluate(RACE, "random", opponent=TextPolicy(reply), games=4)
    told = {
        re.search(r"you are player (.).*\nPlayer (.) picks", each, re.S).groups()
        for each in prompts
    }
    assert told == {("0", "1"), ("1", "0")}


def test_from_memory_a_game_that_is_joined_midway_begins_with_what_is_known():
    env, detective = FoxTextEnv("outfoxed-memory"), load_agent("detective", "outfoxed-memory")
    env.reset(seed=0)
    while (state := env.get_state()).record["answered"][0].bit_count() < 2:
        env.step(state.action_name(detective.act(Decisions.of([state]))[0]))
    possible = int(state.record["possible"][0])
    names = [each.name for at, each in enumerate(state.rules.suspects) if possible >> at & 1]
    assert ", ".join(names) in section(env.set_state(state), "The story so far")


def test_from_memory_a_reader_is_shown_each_answer_once_without_a_story():
    shown = 0
    for seed in range(5):
        told, brief = (
            FoxTextEnv("outfoxed-memory", partner="detective", events=events)
            for events in (None, 0)
        )
        detective = load_agent("detective", "outfoxed-memory")
        story, prompt, heard = told.reset(seed=seed)[0], brief.reset(seed=seed)[0], 0
        while not (state := told.get_state()).is_over:
            answers = re.findall(r"The thief wears (the|no) (\w+)", story)
            news = {(item, "yes" if worn == "the" else "no") for worn, item in answers[heard:]}
            assert set(re.findall(r"(\w+) (yes|no)\b", re.search("Clues: .*", prompt)[0])) == news
            move = state.action_name(detective.act(Decisions.of([state]))[0])
            story, prompt, heard = told.step(move)[0], brief.step(move)[0], len(answers)
            shown += len(news)
    assert shown > 15
