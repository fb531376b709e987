"""What people are told besides what a prompt holds."""

import pytest

from fox_agents import load_agent
from fox_envs import State, load_rules
from fox_envs.text.move_names import in_words
from fox_train.classroom.match import Match
from support.matches import play_on


def marked(state):
    parts = (part for panel in state.scene().panels for part in panel.parts)
    return [part.name for part in parts if part.says == "thief"]


@pytest.mark.parametrize("from_memory", [False, True])
def test_the_thiefs_card_is_marked_at_any_ending_and_never_before(from_memory):
    rules, endings = load_rules("outfoxed-mini", from_memory=from_memory), set()
    names = [suspect.name for suspect in rules.suspects]
    for seed in range(12):
        play_on(match := Match(rules, seed), [load_agent("detective", rules)] * 2)
        endings.add(match.state.outcome(0))
        (card,) = marked(match.pictured)
        assert f"The thief was {names[int(card.split()[1])]}." in match.lines()[-1]
        assert not any(marked(match.until(moves).pictured) for moves in range(len(match.moves)))
        # The state that agents and records see is the engine's own.
        assert bool(marked(match.state)) == (match.state.outcome(0) != "escape")
    assert {"win", "escape"} <= endings


def test_a_race_move_names_the_square_that_the_story_then_tells_of():
    rules, seen = load_rules("fleeting-foxes-mini"), set()
    for seed in range(20):
        play_on(match := Match(rules, seed), [load_agent("random", rules)] * 2)
        for move in match.moves:
            words, told = in_words(move.before, move.action), move.events[0].text
            named = [kind for kind in ("eggs", "hunter") if words.endswith(f"({kind})")]
            assert named == [kind for kind in ("eggs", "hunter") if kind in told]
            seen.update(named)
    assert seen == {"eggs", "hunter"}


def test_only_people_are_told_the_ways_to_lose():
    for preset, by_memory in (("outfoxed", False), ("outfoxed-memory", True)):
        state = State(preset)
        (added,) = set(state.game.rules_for_people()) - set(state.rules_in_words())
        assert "if the fox escapes" in added
        assert ("remove the thief's card" in added) == by_memory
