import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fox_envs import Dealer, Decisions, State, TextPolicy, load_rules
from fox_envs.adapters.text_env import FoxTextEnv

HARD = json.loads(Path(__file__).with_name("replies.json").read_bytes())["replies"]
LONG = "Let me weigh the squares once more. " * 700


def move_in(state, reply):
    (action,) = TextPolicy(lambda prompt: reply, retries=0).act(Decisions.of([state]))
    return None if action < 0 else action


def opening(rules):
    state = State(rules)
    Dealer(0).advance(state)
    return state


RACE = opening("fleeting-foxes-duel")
NAMES = {"Mary": ["hat"], "Mary Ann": ["cane"], "Zoë": ["hat", "cane"], "mary": []}
CASE = opening(load_rules("outfoxed-mini", suspects=NAMES, accuse_unseen=True, board="a.S.b"))


@pytest.mark.parametrize("case", HARD, ids=lambda case: ascii(case["reply"][:40]))
def test_no_hard_reply_is_read_as_another_move(case):
    env = FoxTextEnv(case["rules"])
    prompt, _ = env.reset(seed=case["seed"])
    for move in case["moves_before"]:
        prompt, *_, info = env.step(move)
        assert info["action"] >= 0
    state = env.get_state()
    action = env.step(case["reply"].replace("<PROMPT>", prompt).replace("<LONG>", LONG))[4][
        "action"
    ]
    read = None if action < 0 else state.action_name(action)
    assert read == case["meant"] or (read is None and not case["clear"])


@pytest.mark.parametrize(
    "reply",
    [
        2,
        " 2.\r\n",
        "Move 2",
        "MOVE FOX 2",
        "I pick option 2.",
        "Fox 1 is tempting.\nFox 3 less so.\n\nAnswer: fox 2",
        "Fox 1 is tempting. Answer: 2",
        "Answer: 1\nNo, that one is theirs.\n**Answer:** 2 (move fox 2)",
        "Fox 1 or fox 3? Neither. \\boxed{2}",
        "Not fox 1.\nThe final answer is $\\boxed{\\text{fox 2}}$.",
        "Not fox 1. <answer>move fox 2</answer>",
        "```text\nAnswer: 2\n```",
        "Answer: number 2,",
        "Answer: 2\nThis move is better than fox 1.",
        "Answer: 1</think>\n2",
        f"<think>{LONG}\nAnswer: 1</think>2",
        "[THINK]\nAnswer: 1\n[/THINK]Answer: 2</s>",
    ],
    ids=lambda reply: ascii(reply)[:30],
)
def test_a_clear_reply_is_read(reply):
    assert RACE.action_name(move_in(RACE, reply)) == "move fox 2 (player 0)"


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        "7",
        "2?",
        "fox 1 or fox 2",
        "I have 2 ideas",
        "Answer: not fox 1",
        "Answer: 1. move fox 2",
        "Answer: 1 or 2",
        "A bad answer: 1",
        "The worst move is:\nfox 1",
        "Answer: 1\nThat is theirs.\n2",
        "Answer: 1\nWait, fox 2 is better.",
        "Answer: 1\nAnswer: 2\nOne of those.",
        "Answer: 1\nAnswer: fox 9",
        "Suppose this.\nAnswer: 1\nThen they win, so",
        f"<think>{LONG}\nAnswer: 1",
        "<reasoning>\nAnswer: 1",
        "<|channel|>analysis<|message|>Maybe. Answer: 1",
        "analysisMaybe. Answer: 1",
        "0. move fox 0 (player 0)\n1. move fox 1 (player 1)",
        "9" * 10_000,
    ],
    ids=lambda reply: ascii(reply)[:30],
)
def test_no_move_is_guessed(reply):
    assert move_in(RACE, reply) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Answer: accuse Mary Ann!", "accuse Mary Ann"),
        ("accuse Mary", "accuse Mary"),
        ("accuse mary", "accuse mary"),
        ("accuse MARY", None),
        ("accuse zoe\u0308", "accuse Zoë"),
        ("Ann", None),
    ],
)
def test_names_are_told_apart(reply, expected):
    action = move_in(CASE, reply)
    assert (action and CASE.action_name(action)) == expected


@pytest.mark.parametrize("preset", ["outfoxed", "outfoxed-memory", "fleeting-foxes"])
def test_every_move_is_listed_in_one_order_and_read_by_its_number_and_name(preset):
    env, ended, decisions = FoxTextEnv(preset), False, 0
    prompt, info = env.reset(seed=3)
    while not ended and (decisions := decisions + 1) < 12:
        state = env.get_state()
        lines = prompt.split("Legal moves:\n")[1].split("\n\n")[0].splitlines()
        for action, line, move in zip(state.legal_actions(), lines, info["moves"], strict=True):
            number, name = line.split(". ", 1)
            assert name == move == state.action_name(action)
            for reply in (number, name, line, f"Hmm.\nAnswer: {name}."):
                assert move_in(state, reply) == action, reply
        prompt, _, ended, _, info = env.step(info["moves"][0])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text() | st.lists(st.sampled_from([*"012[]*<>:\n", "fox ", "answer"])).map("".join))
def test_any_text_gives_a_legal_move_or_none(reply):
    assert move_in(RACE, reply) in (None, *RACE.legal_actions())
