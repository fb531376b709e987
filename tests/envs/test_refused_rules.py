"""Rules that cannot be played get one line that names the cause."""

from pathlib import Path

import pytest

from fox_envs import RulesError, State, load_rules

CASE, RACE = "outfoxed", "fleeting-foxes"


def assert_refused(cause, *rules, **overrides):
    with pytest.raises(RulesError) as refusal:
        load_rules(*rules, **overrides)
    message = str(refusal.value)
    assert cause in message
    assert len(message.splitlines()) == 1
    return message


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (None, "'game' is missing"),
        ({"players": 2}, "'game' is missing"),
        ({"game": "outfoxd"}, "did you mean 'outfoxed'?"),
        ({"game": ["outfoxed"]}, "unknown game"),
        ({"game": CASE, 7: 2}, "unknown key '7'"),
        ("outfoxed-exprt", "did you mean 'outfoxed-expert'?"),
        ("missing.yaml", "no preset or file named 'missing.yaml'"),
        (Path("missing.yaml"), "missing.yaml: cannot be read"),
        (Path(), "cannot be read"),
        (Path("a\0b"), "cannot be the name of a file"),
        (5, "a preset name, a YAML path or a mapping, not int"),
    ],
)
def test_a_wrong_source(rules, cause):
    assert_refused(cause, rules)


@pytest.mark.parametrize(
    ("game", "key", "value", "cause"),
    [
        (CASE, "fox_step", 4, "did you mean 'fox_steps'?"),
        (CASE, "hen_start", 4, "unknown key"),
        (RACE, "board", "Sa", "unknown key"),
        (CASE, "version", 2, "upgrade"),
        (CASE, "players", "two", "whole number, not 'two'"),
        (CASE, "players", 2.5, "whole number, not 2.5"),
        (CASE, "players", None, "whole number, not None"),
        (CASE, "fox_steps", True, "whole number, not True"),
        (CASE, "max_turns", float("inf"), "whole number, not inf"),
        (CASE, "max_turns", "1.5", "whole number, not '1.5'"),
        (CASE, "accuse_unseen", "maybe", "boolean"),
        (CASE, "from_memory", 2, "boolean"),
        (CASE, "die", "eye", "a list"),
        (CASE, "die", ["eye", "paw"], "not 'paw'"),
        (CASE, "board", ["S.a"], "string"),
        (CASE, "board", " \n", "empty"),
        (CASE, "board", "..a", "no start space"),
        (CASE, "board", "S..", "no paw space"),
        (CASE, "board", "S.a\n..", "row 2 has 2 squares, but others have 3; add 1"),
        (CASE, "board", "S.a.\n...\n...", "row 1 has 4 squares, but others have 3; remove 1"),
        (CASE, "board", "S.a\n.?.", "row 2, column 2 is '?'"),
        (CASE, "board", "S.a ...", "board: |"),
        (CASE, "board", "aSa", "paw space a is split"),
        (CASE, "board", "Sa\n.S", "the start is split"),
        (CASE, "suspects", ["Ash", "Birch"], "map each name to a list"),
        (CASE, "suspects", {"Ash": "hat", "Birch": []}, "Ash should wear a list"),
        (CASE, "suspects", {"Ash": ["hat", "hat"], "Birch": []}, "Ash wears 'hat' twice"),
        (CASE, "suspects", {"Ash": ["a", "b"], "Elm": ["b", "a"]}, "Ash and Elm are dressed alike"),
        (CASE, "suspects", {"Ash": [], "Elm": []}, "Ash and Elm are dressed alike"),
        (CASE, "suspects", {"Ash": ["é"], "Elm": ["e\u0301"]}, "dressed alike"),
        (CASE, "suspects", {"Ash": ["hat"], "Ash ": []}, "two suspects are called 'Ash'"),
        (CASE, "suspects", {"Ash": ["hat"], "Elm": ["Hat"]}, "differ only in case"),
        (CASE, "suspects", {"A\nsh": ["hat"], "Birch": []}, "printable"),
        (CASE, "suspects", {"Ash": [7], "Birch": []}, "not 7"),
        (RACE, "neutral_fox", True, "needs 3 players, not 4"),
        (RACE, "track", 24, "string"),
        (RACE, "track", "..X" + "." * 20, "square 2 is 'X'"),
        (RACE, "track", "E" + "." * 20, "square 0, where the foxes start, must be plain"),
        (RACE, "track", ".E.E" + "." * 20, "E on square 1 leads onto the E on square 3"),
        (RACE, "track", ".E.H" + "." * 20, "E on square 1 leads onto the H on square 3"),
        (RACE, "track", ".H.H" + "." * 20, "H on square 3 leads onto the H on square 1"),
        (RACE, "track", ".E" + "." * 20 + "E", "E on square 22 leads onto the E on square 1"),
        (RACE, "track", ".H" + "." * 20 + "H", "H on square 1 leads onto the H on square 22"),
        (RACE, "track", "." * 12, "hen_start should be from 1 to 11 on this track"),
        (RACE, "hen_start", 3, "square 3 must be plain"),
        (RACE, "fox_die", 6, "should be a list, not 6"),
        (RACE, "hen_die", [2, "x"], "entry 2: should be a whole number, not 'x'"),
    ],
)
def test_a_wrong_key_type_or_value(game, key, value, cause):
    assert key in assert_refused(cause, game, **{key: value})


def test_the_rules_of_another_game():
    assert_refused("for 'outfoxed', not 'fleeting-foxes'", "outfoxed-hard", game=RACE)


def deck(suspects):
    return {f"s{n}": [f"i{bit}" for bit in range(6) if n >> bit & 1] for n in range(suspects)}


def board_of(spaces):
    """A board of 17 by 64 whose start takes up the squares that are to spare."""
    squares = f"{'S' * (17 * 64 - spaces + 1)}a".ljust(17 * 64, ".")
    return "\n".join(squares[first : first + 64] for first in range(0, len(squares), 64))


def number(value):
    return value


LIMITS = {
    "players": (CASE, "players", number, 2, 4),
    "racers": (RACE, "players", number, 2, 4),
    "turns": (RACE, "max_turns", number, 1, 1_000_000),
    "fox steps": (CASE, "fox_steps", number, 1, 1000),
    "fox's track": (CASE, "track_length", number, 1, 1000),
    "faces": (CASE, "die", lambda n: [1] * n, 1, 20),
    "paws on a face": (CASE, "die", lambda n: ["eye", n], 1, 10),
    "suspects": (CASE, "suspects", deck, 2, 32),
    "items": (CASE, "suspects", lambda n: {"A": [], "B": list(map(str, range(n)))}, None, 32),
    "name": (CASE, "suspects", lambda n: {"x" * n: [], "B": ["hat"]}, 1, 40),
    "columns": (CASE, "board", lambda n: "Sa".ljust(n, "."), None, 64),
    "rows": (CASE, "board", lambda n: "\n".join("Sa".ljust(n, ".")), None, 64),
    "spaces": (CASE, "board", board_of, None, 1024),
    "squares": (RACE, "track", lambda n: "." * n, 2, 100),
    "hen's start": (RACE, "hen_start", number, 1, 23),
    "fox die's faces": (RACE, "fox_die", lambda n: [1] * n, 1, 20),
    "hen die's faces": (RACE, "hen_die", lambda n: [1] * n, 1, 20),
    "fox die's pips": (RACE, "fox_die", lambda n: [n], 1, 20),
    "hen die's pips": (RACE, "hen_die", lambda n: [n], 1, 20),
}


@pytest.mark.parametrize(("game", "key", "value", "least", "most"), LIMITS.values(), ids=LIMITS)
def test_a_limit_is_accepted_and_one_beyond_it_is_not(game, key, value, least, most):
    rules = {"game": game, "hen_start": 1} if game == RACE else {"game": game}
    for limit, beyond in [(most, most + 1)] + ([(least, least - 1)] if least else []):
        assert State(rules, **{key: value(limit)}).chance_outcomes()
        assert key in assert_refused(str(limit), rules, **{key: value(beyond)})


FILES = {
    "empty": (b"", "expected lines of the form 'key: value'"),
    "a list": (b"- game", "expected lines of the form 'key: value'"),
    "broken": (b"game: outfoxed\nplayers: [2\n", "line 2: not valid YAML"),
    "two documents": (b"game: outfoxed\n---\nplayers: 2", "line 2: not valid YAML"),
    "not text": (b"game: \x80\x81", "save it as UTF-8"),
    "a key twice": (b"game: outfoxed\nplayers: 2\nplayers: 3", "line 3: 'players' is given twice"),
    "a list as a key": (b"[game]: outfoxed", "a key must be plain text"),
    "a wrong value": (b"game: outfoxed\nplayers: 5", "players: should be less than or equal to 4"),
    "a tag": (b"game: outfoxed\nplayers: !!python/object/apply:int ['2']", "whole number"),
    "deep": (b"die: " + b"[" * 17 + b"]" * 17, "nested more than 16 deep"),
    "very deep": (b"die: " + b"[" * 600 + b"]" * 600, "nested more than 16 deep"),
    "holds itself": (b"die: &a [*a]", "nested more than 16 deep"),
    "aliases": (b"a: &a [" + b"1," * 200 + b"]\nb: [" + b"*a," * 200 + b"]", "20,000 values"),
    "long aliases": (b"a: &a " + b"x" * 9999 + b"\nb: [" + b"*a," * 200 + b"]", "characters"),
    "a control character": (b"game: outfoxed\n\x1b", "line 2: it holds the invisible character"),
    "a wild escape": (b'game: "\\UFFFFFFFF"', "escape is too large"),
    "half a character": (b'game: "\\ud800"', "half a character"),
    "large": (b"#" * (256 * 1024 + 1), "256 kB"),
}


@pytest.mark.parametrize(("content", "cause"), FILES.values(), ids=FILES)
def test_a_wrong_file_is_named(content, cause, tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content)
    assert assert_refused(cause, path).startswith(str(path))
