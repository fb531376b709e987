"""The presets are the documented rule sets."""

import pytest

from fox_envs import load_rules, preset_names

OUTFOXED = {
    "version": 1,
    "game": "outfoxed",
    "players": 4,
    "fox_steps": 3,
    "track_length": 36,
    "die": ["eye", "eye", "eye", 1, 1, 2],
    "accuse_unseen": False,
    "from_memory": False,
    "max_turns": 500,
    "board": """\
.F................
.#..aa.........bb.
.#..aa.....cc..bb.
.##########cc.....
.dd.......#.......
.dd..ee...#.......
.....ee...#..ff...
..........#..ff...
........SS#.......
........SS#######.
..gg.......hh...#.
..gg.......hh...#.
......ii.....####.
......ii.....#jj..
.............#jj..
..kk......ll.##...
..kk......ll..#...
..............O...
""",
    "suspects": {
        "Alice": ["cape", "necklace", "watch"],
        "Arthur": ["briefcase", "hat", "scarf"],
        "Beatrice": ["gloves", "scarf", "umbrella"],
        "Belle": ["cane", "flower", "monocle"],
        "Belvedere": ["hat", "monocle", "watch"],
        "Charles": ["flower", "glasses", "watch"],
        "Daisy": ["cane", "cape", "necklace"],
        "Edith": ["briefcase", "cape", "monocle"],
        "Gertrude": ["cane", "flower", "necklace"],
        "Harold": ["briefcase", "cape", "glasses"],
        "Henry": ["cane", "glasses", "hat"],
        "Ingrid": ["glasses", "gloves", "umbrella"],
        "Lily": ["gloves", "necklace", "umbrella"],
        "Maggie": ["gloves", "monocle", "umbrella"],
        "Mary": ["briefcase", "flower", "scarf"],
        "Riley": ["hat", "scarf", "watch"],
    },
}
RACE = {
    "version": 1,
    "game": "fleeting-foxes",
    "players": 4,
    "neutral_fox": False,
    "track": "...E..H....E..H....E..H.",
    "hen_start": 12,
    "fox_die": [1, 2, 3, 4, 5, 6],
    "hen_die": [2, 2, 3, 3, 4, 4],
    "max_turns": 500,
}
MINI_DECK = {
    "Ash": ["hat"],
    "Birch": ["hat", "scarf"],
    "Cedar": ["cane", "scarf"],
    "Damson": ["cane"],
}
MINI_CASE = {"players": 2, "track_length": 6, "board": "a...S...b..c\n", "suspects": MINI_DECK}
MINI_DICE = {"fox_die": [1, 2, 3], "hen_die": [1, 2, 3]}
LONG_TRACK = "...E..H....E.....H.....E..H..E.....H..E."
PRESETS = {
    "outfoxed": OUTFOXED,
    "outfoxed-hard": OUTFOXED | {"fox_steps": 4},
    "outfoxed-expert": OUTFOXED | {"fox_steps": 5},
    "outfoxed-known-deck": OUTFOXED | {"accuse_unseen": True},
    "outfoxed-memory": OUTFOXED | {"from_memory": True},
    "outfoxed-mini": OUTFOXED | MINI_CASE,
    "fleeting-foxes": RACE,
    "fleeting-foxes-duel": RACE | {"players": 2},
    "fleeting-foxes-mini": RACE | MINI_DICE | {"players": 2, "track": ".E..H.E..H", "hen_start": 5},
    "fleeting-foxes-long": RACE | {"track": LONG_TRACK, "hen_start": 20},
}


def test_there_are_no_other_presets():
    assert preset_names() == sorted(PRESETS)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_has_the_documented_values(name):
    assert load_rules(name).to_dict() == PRESETS[name]
    assert load_rules(name) == load_rules(PRESETS[name])
