"""What the page is told. All of it follows from public states, so it holds no secret."""

from typing import Any

import numpy as np

from fox_agents.value_policy import TIE
from fox_envs import Policy
from fox_envs.catalog import rules_label
from fox_envs.drawing.scene import Scene
from fox_envs.drawing.svg import to_svg
from fox_envs.engine.records import first_record
from fox_train.classroom import advice
from fox_train.classroom.move_names import numbered_moves
from fox_train.classroom.web.menu import PERSON
from fox_train.classroom.web.offer import using
from fox_train.classroom.web.tables import Table


def view(table: Table) -> dict[str, Any]:
    match, state = table.match, table.match.state
    scene, log = state.scene(), match.lines()
    people = [seat for seat, name in enumerate(table.seats) if name == PERSON]
    return {
        "id": table.id,
        "revision": table.revision,
        "rules": rules_label(match.rules),
        "origin": match.origin if table.may_tell_seed else None,
        "seats": table.seats,
        "agents": table.offer.names,
        "team": state.game.cooperative,
        "player": state.player,
        "over": state.is_over,
        "awaits_person": table.awaits_person,
        "can_undo": any(not people or move.before.player in people for move in match.moves),
        "status": scene.description,
        "panels": [
            {
                "svg": to_svg(Scene(scene.description, [panel])),
                "size": [panel.width, panel.height],
                "targets": [{"action": each.action, "area": each.area} for each in panel.targets],
            }
            for panel in scene.panels
        ],
        "moves": [
            {"number": number, "action": action, "name": name}
            for number, (action, name) in numbered_moves(state).items()
        ],
        # A log of the answers would spoil a game of memory.
        "log": log[-1:] if state.game.hides_the_past and not state.is_over else log,
    }


def analysis(table: Table, advisor: advice.Advisor, policy: Policy | None) -> dict[str, Any]:
    match, state = table.match, table.match.state
    # Read in this order, an ended solve is never shown with the estimates as final.
    progress, values = advisor.progress, advisor.values
    with using(values):
        chances, mistakes = advice.review(match, values)
    moves = []
    if not state.is_over:
        with using(values):
            wins, best = advice.move_values(match, values)
        # Beside a sure win, moves that only put it off are not as good.
        as_good = (wins >= wins[best] - TIE) & (wins[best] < 1 - TIE)
        shares = None
        if policy is not None:
            with using(policy):
                shares = np.nan_to_num(advice.probabilities(match, policy))
        moves = [
            {
                "action": action,
                "win_chance": float(wins[action].clip(0, 1)),
                "best": action == best or bool(as_good[action]),
                "probability": None if shares is None else float(shares[action]),
            }
            for action in state.legal_actions()
        ]
    return {
        "revision": table.revision,
        "exact": values.exact,
        "basis": f"{advisor.basis(values)}. {advice.proviso(values)}",
        "solving": progress,
        "moves": moves,
        "deductions": "" if state.is_over else state.game.deductions(first_record(state.record)),
        "chart": [{"move": each.move, "seat": each.seat, "chance": each.best} for each in chances],
        "won": [reward > 0 for reward in state.rewards()] if state.is_over else None,
        "review": [each._asdict() for each in mistakes] if state.is_over else None,
    }
