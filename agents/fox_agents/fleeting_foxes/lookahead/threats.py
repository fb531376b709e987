"""How strongly each fox threatens to end the race, worked out for that fox alone.

A lone fox races a clock that stands for the rest of the field, and may stop the game after any
turn. Its threat grows with its odds of reaching the hen first. If all finishing times were
exponential, each fox's chance to win would be exactly its share of the sum of such odds.
"""

import numpy as np

from fox_envs.arrays import Floats
from fox_envs.engine.records import first_record
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.play import gaps_after

# The constants were tuned by play, on all the presets at once.
# The chance that the clock lets another turn begin.
PATIENCE = 0.7
# How often the mover can give or deny a die to this fox at will; the other foxes need dice too.
OWNER_CONTROL = 0.6
RIVAL_CONTROL = 0.4
# Finishing times vary less than exponential ones, so a lead is worth more than its odds.
SHARPNESS = 1.5
# Keeps the odds of a certain ending finite.
DOUBT = 0.02
# The clock has almost surely stopped the game by then.
HORIZON = 24

# The last axis of the table of threats.
TO_WIN, TO_END = 0, 1


def threat_table(game: FleetingFoxes) -> Floats:
    """Threats by [place, dice left for the fox, square, gap, `TO_WIN` or `TO_END`].

    A fox that has moved has no dice left. `TO_WIN` is its threat to win for the mover, and
    `TO_END` its threat to end the race in any way, being passed by the hen included.
    """
    rules, fox = game.rules, _LoneFox(game)
    rivals = [-RIVAL_CONTROL] * (rules.players - 1)
    by_turn = fox.ending_chances([OWNER_CONTROL, *rivals], caught=1, passed=0)
    # Nobody wants the neutral fox to win, or the hen to pass a fox.
    (neutral,) = fox.ending_chances([-RIVAL_CONTROL], caught=1, passed=0)
    (passed,) = fox.ending_chances([-RIVAL_CONTROL], caught=0, passed=1)

    table = np.zeros((rules.foxes, *passed.shape, 2))
    # Seat 0 counts the foxes by their numbers, so an owner is also the wait for that owner's turn.
    for place in range(rules.foxes):
        owner = rules.owner(place)
        threat = _threat(neutral if owner is None else by_turn[-owner])
        table[place, ..., TO_WIN] = threat * (owner == 0)
        table[place, ..., TO_END] = threat + _threat(passed)
    return table


def _threat(chance: Floats) -> Floats:
    return (chance / (1 + DOUBT - chance)) ** SHARPNESS


class _LoneFox:
    """Where each die takes a fox, by [face, square, gap]."""

    def __init__(self, game: FleetingFoxes) -> None:
        self.rules, race = game.rules, first_record(game.tables)
        self.length = len(self.rules.track)
        # A hunter can put a fox one square past a full lap.
        squares, self.gaps = np.arange(self.length)[:, None], np.arange(self.length + 2)
        pips = np.array(self.rules.fox_die)[:, None, None]
        later_gaps = gaps_after(race, squares, self.gaps, pips).clip(max=self.length + 1)
        self.cell_after = race.landing[squares, pips].astype(int) * len(self.gaps) + later_gaps

    def ending_chances(self, controls: list[float], caught: float, passed: float) -> list[Floats]:
        """For each turn of a round, the chance of an ending by [dice left, square, gap].

        A positive control is that of a mover who seeks the ending, and a negative one avoids it.
        """
        turns: list[Floats] = [np.zeros((1, self.length, len(self.gaps)))] * len(controls)
        for step in reversed(range(HORIZON)):
            turn = step % len(controls)
            next_turn = turns[(turn + 1) % len(controls)][-1]
            turns[turn] = self._turn(self._hen_move(next_turn, caught, passed), controls[turn])
        return turns

    def _hen_move(self, next_turn: Floats, caught: float, passed: float) -> Floats:
        chances = np.zeros_like(next_turn)
        for pips in self.rules.hen_die:
            gaps = self.gaps + pips
            goes_on = PATIENCE * next_turn.take(gaps, axis=1, mode="clip")
            chances += np.where(gaps > self.length, passed, goes_on)
        chances /= len(self.rules.hen_die)
        chances[:, 0] = caught
        return chances

    def _turn(self, once_moved: Floats, control: float) -> Floats:
        taken = once_moved.take(self.cell_after)
        by_dice_left = [once_moved, taken.mean(axis=0)]
        prefer = np.maximum if control > 0 else np.minimum
        for _ in range(1, self.rules.foxes):
            chosen = prefer(taken, by_dice_left[-1]).mean(axis=0)
            # Dice that are handed out blindly are worth the same however many are left.
            by_dice_left.append(abs(control) * chosen + (1 - abs(control)) * by_dice_left[1])
        return np.stack(by_dice_left)
