"""What the page is told of a game. All of it follows from public states, so it holds no secret."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.value_policy import TIE
from fox_envs import Policy, Rules, State
from fox_envs.catalog import load_game
from fox_envs.drawing.scene import Scene
from fox_envs.drawing.svg import framed, layers
from fox_envs.engine.records import first_record
from fox_envs.text.move_names import in_words, numbered_moves
from fox_train.classroom import advice
from fox_train.classroom.match import Match
from fox_train.classroom.web.roster import using
from fox_train.classroom.web.tables import Table


def setting(table: Table) -> dict[str, Any]:
    """What is the same all through a game."""
    roster, game = table.roster, table.match.state.game
    return {
        "title": game.title or roster.rules.game,
        "variant": ", ".join(_options_in_words(roster.rules)),
        "rules_in_words": list(game.rules_for_people()),
        "key_to_scene": list(game.key_to_scene()),
        "team": game.cooperative,
        "seats": table.seats,
        "missing": table.missing,
        "agents": roster.names,
        "strong": roster.strong,
        "about": roster.about(),
    }


def view(table: Table, past: Match | None = None, is_new: bool = False) -> dict[str, Any]:
    """Of the game, or of its `past`. If the last move `is_new`, its events have pictures."""
    match = past or table.match
    state, record = match.state, first_record(match.state.record)
    scene, log = match.pictured.scene(), table.match.lines()
    drawn = [layers(panel) for panel in scene.panels]
    people = table.people
    from_memory = state.game.hides_the_past and not table.match.state.is_over
    return setting(table) | {
        "id": table.id,
        "revision": table.revision,
        "origin": match.origin if table.may_tell_seed else None,
        "move": len(match.moves) + 1,
        "moves_made": len(table.match.moves),
        "player": state.player,
        "over": state.is_over,
        "awaits_person": table.awaits_person and len(match.moves) == len(table.match.moves),
        "can_undo": any(not people or move.before.player in people for move in match.moves),
        "status": scene.description,
        "panels": panels(scene, drawn),
        "moves": [
            {
                "number": number,
                "action": action,
                "name": name,
                "words": state.game.action_in_words(record, action),
                "question": state.game.question_before(record, action),
            }
            for number, (action, name) in numbered_moves(state).items()
        ],
        "known": dict(state.game.known(record)),
        "last_mover": match.moves[-1].before.player if match.moves else None,
        "last_action": match.moves[-1].action if match.moves else None,
        "events": list(_events(match, drawn if is_new else None)),
        "from_memory": from_memory,
        # A log of the answers would spoil a game of memory.
        "log": log[-1:] if from_memory else log,
    }


def panels(scene: Scene, drawn: list[list[str]] | None = None) -> list[dict[str, Any]]:
    return [
        {
            "svg": framed(content, (panel.width, panel.height), scene.description),
            "title": panel.title,
            "size": [panel.width, panel.height],
            "targets": [
                {"action": each.action, "area": each.area, "part": owners.get(at)}
                for at, each in enumerate(panel.targets)
            ],
        }
        for panel, content in zip(scene.panels, drawn or map(layers, scene.panels), strict=True)
        for owners in [{at: part.name for part in panel.parts for at in part.targets}]
    ]


def analysis(
    match: Match, advisor: advice.Advisor, values: ValuePolicy, policies: Sequence[Policy | None]
) -> dict[str, Any]:
    """Of one position. A policy is None while it is being solved for."""
    state, moves = match.state, []
    if not state.is_over:
        with using(values):
            wins, best = advice.move_values(match, values)
        # Beside a sure win, moves that only put it off are not as good.
        as_good = (wins >= wins[best] - TIE) & (wins[best] < 1 - TIE)
        shares = [None if policy is None else _shares(match, policy) for policy in policies]
        for action in state.legal_actions():
            moves.append(
                {
                    "action": action,
                    "win_chance": float(wins[action].clip(0, 1)),
                    "best": action == best or bool(as_good[action]),
                    "probabilities": [None if each is None else each[action] for each in shares],
                }
            )
    return {
        "basis": f"{advisor.basis(values)}. {advice.proviso(values)}",
        "moves": moves,
        "deductions": "" if state.is_over else state.game.deductions(first_record(state.record)),
    }


def ending(match: Match, values: ValuePolicy, people: Sequence[int]) -> dict[str, Any]:
    if not match.state.is_over:
        return {"won": None, "review": None}
    with using(values):
        slips = advice.review(match, values, people)
    review = [
        {
            "move": slip.move,
            "position": slip.position,
            "chosen": in_words(slip.before, slip.chosen),
            "best": in_words(slip.before, slip.best),
            "loss": slip.loss,
        }
        for slip in slips
    ]
    return {"won": [reward > 0 for reward in match.state.rewards()], "review": review}


def _shares(match: Match, policy: Policy) -> list[float]:
    with using(policy):
        shares: list[float] = np.nan_to_num(advice.probabilities(match, policy)).tolist()
    return shares


def _options_in_words(rules: Rules) -> Iterator[str]:
    """The first, which is the players, and those that are not as in the standard game."""
    for place, option in enumerate(load_game(rules).options):
        value = getattr(rules, option.key)
        if not place or value != type(rules).model_fields[option.key].default:
            yield option.name_of(value)


def _events(match: Match, drawn: list[list[str]] | None) -> Iterator[dict[str, Any]]:
    """An event that changes the picture has its layers, each None where it is as `drawn`."""
    before = match.moves[-1].before if match.moves else None
    for text, state in match.latest_events():
        event: dict[str, Any] = {"text": text, "layers": None, "to_remember": False}
        if state is not before:
            event["to_remember"] = before is not None and _knows_more(before, state)
            if drawn is not None:
                own = drawn if state is match.pictured else map(layers, state.scene().panels)
                event["layers"] = list(map(_changes, own, drawn))
        yield event
        before = state


def _changes(own: list[str], final: list[str]) -> list[str | None]:
    return [None if final[at : at + 1] == [layer] else layer for at, layer in enumerate(own)]


def _knows_more(before: State, after: State) -> bool:
    """Of what a player will not be shown again."""
    game = before.game
    return game.hides_the_past and not np.array_equal(
        game.recall(first_record(before.record)), game.recall(first_record(after.record))
    )
