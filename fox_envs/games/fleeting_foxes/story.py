"""The race in words: its rules, and what each move does."""

from collections.abc import Iterator, Sequence

from fox_envs.engine.records import Ending
from fox_envs.engine.words import a_number, counted, listed
from fox_envs.games.fleeting_foxes.records import Loss, Phase, RaceState
from fox_envs.games.fleeting_foxes.rules import SQUARE_BONUS, RaceRules

GREEDY = (
    "follows a script. It gives a roll above the die's mean to a fox of its own, and any other "
    "roll to a fox that is not its own; if none of that kind is free, to one of the other kind. "
    "Within a kind it takes the smallest gap, and in a tie the first fox, counting on from the one "
    "with its own number, with a fox that nobody owns last"
)


def rules_in_words(rules: RaceRules) -> Iterator[str]:
    yield (
        f"{rules.foxes} foxes chase a hen round a loop of {len(rules.track)} squares, "
        f"and she starts {rules.hen_start} ahead."
    )
    if rules.players == 2:
        yield "Player 0 owns foxes 0 and 2, and player 1 owns foxes 1 and 3."
    else:
        neutral = f", and nobody owns fox {rules.foxes - 1}" * rules.neutral_fox
        yield f"Each of the {rules.players} players owns the fox with their number{neutral}."
    yield (
        f"On your turn you roll a die ({_faces(rules.fox_die)}) once for each fox, and give each "
        "roll to a fox that has not moved yet, your own or another's."
    )
    if "E" in rules.track:
        yield f"A fox that lands on eggs runs {SQUARE_BONUS['E']} more."
    if "H" in rules.track:
        yield f"A fox that lands on a hunter goes {-SQUARE_BONUS['H']} back."
    yield f"Then the hen runs on by a die of her own ({_faces(rules.hen_die)})."
    neutral = ", or if the fox that nobody owns catches her" * rules.neutral_fox
    yield "You win if your fox is the first to reach the hen."
    yield f"Everyone loses if she comes round and passes a fox{neutral}."


def notes_for_readers(rules: RaceRules) -> Iterator[str]:
    yield f"The faces of the fox die are {listed(rules.fox_die)}."
    yield f"The faces of the hen's die are {listed(rules.hen_die)}."
    yield "The players take turns in the order of their numbers."
    yield (
        "A fox whose gap falls to 0 or less wins for its owner at once, whoever moved it and "
        "whatever its square shows. The hen ignores eggs and hunters, and has passed a fox if her "
        f"move leaves its gap above {len(rules.track)}."
    )
    yield (
        "The track is shown as a line, run from left to right: E is eggs, H is a hunter, and ^ "
        "marks the hen. A fox's gap is how many squares it is behind her."
    )


def _faces(die: Sequence[int]) -> str:
    faces = sorted(set(die))
    is_a_run = len(faces) > 2 and faces[-1] - faces[0] + 1 == len(faces)
    return f"{faces[0]} to {faces[-1]}" if is_a_run else listed(faces, "or")


def tell(rules: RaceRules, before: RaceState, move: int, after: RaceState) -> Iterator[str]:
    if before.phase == Phase.HEN_ROLL:
        yield f"The hen runs {move}."
    elif before.phase == Phase.GIVE_DIE:
        yield _run(rules, before, after, before.die)
    elif after.phase == Phase.GIVE_DIE:
        yield f"Player {before.player} rolls {a_number(move)}."
    else:
        # One event, because there is no position between the roll and the run.
        roll = f"Player {before.player} rolls {a_number(move)} for the last fox."
        yield f"{roll} {_run(rules, before, after, move)}"

    if after.ending == Ending.WIN:
        yield f"Player {int(after.winners).bit_length() - 1} wins."
    elif after.ending == Loss.NEUTRAL_FOX:
        yield "Nobody owns that fox, so everyone loses."
    elif after.ending == Loss.HEN:
        passed = [fox for fox in range(rules.foxes) if after.gap[fox] > len(rules.track)]
        foxes = f"{'fox' if len(passed) == 1 else 'foxes'} {listed(passed)}"
        yield f"She has come round and passes {foxes}, so everyone loses."
    elif after.ending == Ending.TRUNCATION:
        yield f"The race stops after {counted(rules.max_turns, 'turn')}, with no winner."


def _bonus(rules: RaceRules, state: RaceState, fox: int, pips: int) -> int:
    square = (int(state.square[fox]) + pips) % len(rules.track)
    # A fox that reaches the hen on the way lands nowhere.
    return SQUARE_BONUS[rules.track[square]] if state.gap[fox] > pips else 0


def landing(rules: RaceRules, state: RaceState, fox: int) -> str:
    """To follow a move's result: the special square, if any, on which the die would put it."""
    bonus = _bonus(rules, state, fox, int(state.die))
    return f" ({'eggs' if bonus > 0 else 'hunter'})" if bonus else ""


def _run(rules: RaceRules, before: RaceState, after: RaceState, pips: int) -> str:
    fox = int(after.moved ^ before.moved).bit_length() - 1
    bonus = _bonus(rules, before, fox, pips)
    deeds = [f"Fox {fox} gets the {pips}"]
    if bonus > 0:
        deeds += ["lands on eggs", f"runs {bonus} more" if after.gap[fox] else "runs on"]
    elif bonus < 0:
        deeds += ["lands on a hunter", f"goes {-bonus} back"]
    if after.gap[fox] == 0:
        return f"{listed([*deeds, 'catches the hen'])}."
    return f"{listed(deeds)}: it is {after.gap[fox]} behind the hen."
