"""A listener who sees nothing follows the whole game by its events, and learns no secret."""

import random
import re

import pytest
from hypothesis import given

from fox_envs import Dealer, FoxError, IllegalActionError, State, load_rules
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.view import members
from support.strategies import outfoxed_rules, race_rules, seeded, seeds

MOVES = 150


def played(rules, seed):
    """Each move's sentences, with the position after it."""
    state, dealer, rng = State(rules), Dealer(seed), random.Random(seed)
    for _ in range(MOVES):
        if state.is_over:
            return
        if state.is_chance:
            told = state.tell(move := dealer.outcome(state))
            state.force(move)
        else:
            legal = state.legal_actions()
            lasting = [each for each in legal if not state.action_name(each).startswith("accuse")]
            told = state.tell(move := rng.choice((rng.random() < 0.97 and lasting) or legal))
            state.apply(move)
        yield told, state


def assert_ending_is_told(told, state):
    winners = [seat for seat, reward in enumerate(state.rewards()) if reward > 0]
    endings = re.findall(r"(\w+) (wins|loses)\.$|(stops) after", told[-1])
    if not state.is_over:
        assert not endings
    elif state.outcome(0) == "truncation":
        assert endings == [("", "", "stops")]
    elif winners:
        assert endings == [("Everyone" if len(winners) > 1 else str(winners[0]), "wins", "")]
    else:
        assert endings[0][1] == "loses"


@seeded(40)
@given(race_rules(), seeds)
def test_a_races_events_account_for_every_change(rules, seed):
    rules = load_rules(rules)
    gaps, hen = [rules.hen_start] * rules.foxes, rules.hen_start
    for told, state in played(rules, seed):
        for sentence in re.findall(r"[A-Z][^.]*\.", " ".join(told)):
            if found := re.fullmatch(r"Player (\d) rolls an? (\d+).*", sentence):
                roller, die = map(int, found.groups())
            elif found := re.fullmatch(r"The hen runs (\d+)\.", sentence):
                gaps, hen = [gap + int(found[1]) for gap in gaps], hen + int(found[1])
            elif found := re.match(r"Fox (\d) gets the (\d+)", sentence):
                fox = int(found[1])
                assert int(found[2]) == die
                gaps[fox] -= die + 2 * ("eggs" in sentence) - 2 * ("hunter" in sentence)
                gaps[fox] = max(gaps[fox], 0)
                ends = f"it is {gaps[fox]} behind the hen." if gaps[fox] else "catches the hen."
                assert sentence.endswith(ends)
        now, length = first_record(state.record), len(rules.track)
        assert (now.gap[: rules.foxes].tolist(), now.hen) == (gaps, hen % length)
        assert now.square[: rules.foxes].tolist() == [(hen - gap) % length for gap in gaps]
        assert not state.legal_actions() or (state.player, now.die) == (roller, die)
        assert_ending_is_told(told, state)


def plainly_named(rules):
    """Names that a listener cannot mistake for words, or for parts of each other."""
    items = {item: f"i{number}_" for number, item in enumerate(rules.items)}
    deck = {
        f"S{at}_": [items[item] for item in each.wears] for at, each in enumerate(rules.suspects)
    }
    return rules.model_copy(update={"suspects": deck})


def cards(sentence):
    return {int(number) for number in re.findall(r"S(\d+)_", sentence)}


@seeded(40)
@given(outfoxed_rules(), seeds)
def test_outfoxeds_events_account_for_every_change_and_keep_the_secrets(rules, seed):
    rules = plainly_named(load_rules(rules))
    fox, paws, answers, face_up, seen = 0, 0, {}, set(), set()
    hats, used = ["the start"] * rules.players, set()
    for told, state in played(rules, seed):
        now, board = first_record(state.record), state.game.board
        for sentence in told:
            if found := re.match(r"No match: the fox runs (\d+)", sentence):
                fox += int(found[1])
            elif found := re.match(r"A match, with (\d+) paws", sentence):
                paws = int(found[1])
            elif found := re.match(
                r"Player (\d) (?:stays put|moves to (.*?)(, whose.*)?)\.", sentence
            ):
                mover, paws = int(found[1]), 0
                hats[mover] = found[2] or hats[mover]
                assert bool(found[3]) == (found[2] in used)
            elif sentence.startswith("The clue there"):
                used.add(hats[mover])
            elif found := re.match(r"The thief wears (the|no) (\w+)", sentence):
                assert not (rules.from_memory and found[2] in answers)
                assert answers.setdefault(found[2], found[1] == "the") == (found[1] == "the")
                face_up -= cards(sentence)
            elif " turns up" in sentence:
                face_up, seen = face_up | cards(sentence), seen | cards(sentence)
            elif " removes " in sentence:
                face_up -= cards(sentence)
            if not state.is_over and " accuses " not in sentence:
                assert cards(sentence) <= seen
        assert (now.fox, now.paws, set(members(now.face_up))) == (fox, paws, face_up)
        assert set(members(now.face_down)) == set(range(len(rules.suspects))) - seen
        assert [board.space_name(space) for space in now.hat[: rules.players]] == hats
        assert len(members(now.unused)) == len(board.paw_spaces) - len(used)
        asked = members(now.answered)
        assert {rules.items[item]: bool(now.worn >> item & 1) for item in asked} == answers
        assert_ending_is_told(told, state)

    if state.is_over:
        ending = [*told, *Dealer(seed).tell_secrets(state)]
        ((thief,),) = [cards(each) for each in ending if each.startswith("The thief was")]
        assert all((item in rules.suspects[thief].wears) == worn for item, worn in answers.items())


def test_the_thief_who_escapes_is_the_one_whom_an_accusation_would_have_found():
    for seed in range(8):
        dealer, escaped = Dealer(seed), State("outfoxed", track_length=1, accuse_unseen=True)
        dealer.advance(escaped)
        accused = escaped.clone()
        with pytest.raises(FoxError, match="only when the game is over"):
            dealer.tell_secrets(escaped)
        escaped.apply(0)
        escaped.force(0)
        accused.apply(2)
        assert dealer.tell_secrets(escaped) == accused.tell(dealer.outcome(accused))[:1]


def test_telling_changes_nothing_and_takes_only_a_move_that_is_due():
    state = State("fleeting-foxes")
    before = state.save()
    assert state.tell(4) == ["Player 0 rolls a 4."]
    with pytest.raises(IllegalActionError, match="impossible"):
        state.tell(7)
    assert state.save() == before


@pytest.mark.parametrize(
    ("preset", "changes", "words"),
    [
        ("fleeting-foxes", {"players": 2}, "Player 0 owns foxes 0 and 2"),
        ("fleeting-foxes", {"players": 3, "neutral_fox": True}, "nobody owns fox 3"),
        ("fleeting-foxes", {"track": "." * 20}, "loop of 20 squares"),
        ("fleeting-foxes", {"fox_die": [1, 4, 4]}, "(1 or 4)"),
        ("outfoxed", {"fox_steps": 5}, "escapes after 8 misses"),
        ("outfoxed", {"accuse_unseen": True}, "even unseen"),
        ("outfoxed", {"from_memory": True}, "shown only once"),
    ],
)
def test_the_rules_in_words_follow_the_settings(preset, changes, words):
    assert words in " ".join(State(preset, **changes).rules_in_words())
    assert words not in " ".join(State(preset).rules_in_words())
