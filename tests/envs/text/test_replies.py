import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fox_envs import Dealer, State, load_rules
from fox_envs.text.move_names import numbered_moves
from fox_envs.text.replies import move_in


def opening(rules):
    state = State(rules)
    Dealer(0).advance(state)
    return state


RACE = opening("fleeting-foxes-duel")
NAMES = {"Mary": ["hat"], "Mary Ann": ["cane"], "Zoë": ["hat", "cane"]}
CASE = opening(load_rules("outfoxed-mini", suspects=NAMES, accuse_unseen=True, board="a.S.b"))


@pytest.mark.parametrize(
    "reply",
    [
        "2",
        2,
        " 2.\r\n",
        "Move 2",
        "**2**",
        "2. move fox 2 (player 0)",
        "MOVE FOX 2",
        "I would give it to fox 2, as it is mine.",
        "Fox 1 is tempting.\nFox 3 less so.\n\nAnswer: fox 2",
        "Fox 1 or fox 3? Neither. \\boxed{2}",
        "<think>fox 1, surely</think> fox 2",
        "fox 1, surely</think>\n2",
        "Not fox 1. <answer>move fox 2</answer>",
        '```json\n{"reason": "fox 1 is theirs", "move": "fox 2"}\n```',
        "Answer: fox 2\nThis move is better than fox 1.",
        "fox 2\nThis move is better than fox 1.",
        "Fox 1 is theirs, so my move is fox 2, and that move is safe.",
        "I will take move 2.",
        "My move is number 2,",
        "I choose fox 2 because fox 1 would win",
        "Fox 1 or fox 3?\n\n2",
        '{"move": 2, "reason": "fox 1 is bad"}',
        '{"move": "fox 2", "reason": "fox 1 is bad"}',
        "Answer: 2, since fox 1 would win",
        "Answer: 2 (not fox 1)",
        "Answer: 2. It lands on eggs.",
        "Answer: I give it to fox 2 because fox 1 would win",
        "Answer: 2\nThis is the best move: it blocks.",
        "The best move is to advance my own fox.\n\n2",
        "I pick option 2.",
        "Fox 0 is behind, fox 1 ahead, so I pick [fox 2]",
    ],
)
def test_a_reply_is_read_leniently(reply):
    assert RACE.action_name(move_in(RACE, reply)) == "move fox 2 (player 0)"


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "",
        "7",
        "fox 1 or fox 2",
        "I have 2 ideas",
        "Do not move fox 1.",
        "Answer: not fox 1",
        "Fox 2 leads.\nThat is better than fox 1.",
        "move",
        "<think>fox 2",
        "Fox 1 is fine.\nAnswer: fox 9",
        "0. move fox 0 (player 0)\n1. move fox 1 (player 1)",
        "9" * 10_000,
    ],
    ids=lambda reply: repr(reply)[:30],
)
def test_no_move_is_guessed(reply):
    assert move_in(RACE, reply) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I accuse Mary Ann!", "accuse Mary Ann"),
        ("Paws", "search"),
        ("I choose eyes.", "reveal"),
        ("I accuse Mary!", "accuse Mary"),
        ("accuse zoe\u0308", "accuse Zoë"),
        ("Mary may have done it, but let us search.", "search"),
    ],
)
def test_names_are_told_apart(reply, expected):
    assert CASE.action_name(move_in(CASE, reply)) == expected


@pytest.mark.parametrize("preset", ["outfoxed", "outfoxed-memory", "fleeting-foxes"])
def test_every_listed_move_is_read_by_its_number_its_name_and_its_line(preset):
    state, dealer = State(preset), Dealer(3)
    dealer.advance(state)
    while not state.is_over:
        for number, (action, name) in numbered_moves(state).items():
            for reply in (str(number), name, f"{number}. {name}", f"I think: {name}."):
                assert move_in(state, reply) == action, reply
        state.apply(state.legal_actions()[0])
        dealer.advance(state)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.lists(st.sampled_from([*"012[]*<>:\n", "fox ", "answer"])).map("".join))
def test_any_text_gives_a_legal_move_or_none(reply):
    assert move_in(RACE, reply) in (None, *RACE.legal_actions())
