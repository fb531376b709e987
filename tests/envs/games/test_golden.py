"""One recorded game for each preset pins its rules, its dealer and its observations.

After an intended change, read the diff that this leaves in tests/golden:

    UPDATE_GOLDEN=1 pytest tests/envs/games/test_golden.py
"""

import hashlib
import itertools
import os
import textwrap
from pathlib import Path

import pytest

from fox_envs import Dealer, State, preset_names
from fox_envs.adapters.text_env import FoxTextEnv
from support.table import baseline_action, make_move, move_name, outcomes, stored

GOLDEN = Path(__file__).parents[2] / "golden"
SEED = 3


def numbers(values):
    # Rounded, so that the last bit of a float cannot differ between machines.
    return " ".join(f"{round(value, 4) + 0.0:g}" for value in values.tolist())


def wrapped(text):
    return textwrap.wrap(text, 100, subsequent_indent="    ")


def positions_and_moves(preset):
    state, dealer = State(preset), Dealer(SEED)
    while not state.is_over:
        move = dealer.outcome(state) if state.is_chance else baseline_action(state)
        yield state.clone(), move
        make_move(state, move)


def playthrough(preset):
    history = list(positions_and_moves(preset))
    end = make_move(history[-1][0].clone(), history[-1][1])
    game = end.game
    lines = [
        f"{preset}: rules {end.rules.hash}, seed {SEED}, every seat plays {game.baseline}",
        f"{game.action_count} actions; chance is in brackets",
        "",
    ]
    for turn, steps in itertools.groupby(history, lambda step: stored(step[0], "turns")):
        names = []
        for state, move in steps:
            name = move_name(state, move)
            names.append(f"[{name}]" if state.is_chance else f"{name} #{move};")
        lines += wrapped(f"Turn {turn + 1}, player {state.player}: {' '.join(names)}")

    decisions = [state for state, _ in history if not state.is_chance]
    shown = decisions[len(decisions) // 2]
    lines += ["", *str(shown).splitlines(), ""]
    lines += wrapped(f"legal: {' '.join(map(str, shown.legal_actions()))}")
    for name, place in game.layout.slices.items():
        lines += wrapped(f"{name}: {numbers(shown.observation()[place])}")

    digest = hashlib.sha256()
    for state, seat in itertools.product([*decisions, end], range(end.rules.players)):
        digest.update(f"{numbers(state.observation(seat))} {state.legal_actions()}".encode())
    lines += ["", *str(end).splitlines(), ""]
    lines += [f"outcomes: {outcomes(end)}", f"rewards: {end.rewards()}"]
    lines += [f"all observations and masks: {digest.hexdigest()[:16]}"]
    return "".join(f"{line.rstrip()}\n" for line in lines)


@pytest.mark.parametrize("preset", preset_names())
def test_the_recorded_game_plays_the_same(preset):
    path, played = GOLDEN / f"{preset}.txt", playthrough(preset)
    if os.environ.get("UPDATE_GOLDEN") == "1":
        path.write_text(played, encoding="utf-8", newline="\n")
    assert played == path.read_text(encoding="utf-8"), "if this is intended, set UPDATE_GOLDEN=1"


def in_words_and_with_rules(preset):
    """A game's last prompt with a move, and a digest of all its prompts and observed rules."""
    env = FoxTextEnv(preset, observe_rules=preset.endswith("mini"))
    prompts, digest = [env.reset(seed=SEED)[0]], hashlib.sha256()
    while not (state := env.get_state()).is_over:
        digest.update(f"{prompts[-1]} {numbers(state.observation())}".encode())
        prompts.append(env.step(state.action_name(baseline_action(state)))[0])
    return f"{prompts[-2]}\n\nall prompts and observations: {digest.hexdigest()[:16]}\n"


@pytest.mark.parametrize("preset", ["fleeting-foxes-mini", "outfoxed-mini", "outfoxed-memory"])
def test_the_recorded_game_reads_the_same(preset):
    path, played = GOLDEN / "words" / f"{preset}.txt", in_words_and_with_rules(preset)
    if os.environ.get("UPDATE_GOLDEN") == "1":
        path.write_text(played, encoding="utf-8", newline="\n")
    assert played == path.read_text(encoding="utf-8"), "if this is intended, set UPDATE_GOLDEN=1"


def test_no_recording_outlives_its_preset():
    assert {path.stem for path in GOLDEN.glob("*.txt")} <= set(preset_names())
