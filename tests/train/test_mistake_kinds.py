import functools

import numpy as np
import pytest

from fox_agents import exact_value, solve
from fox_agents.fleeting_foxes.mistakes import MISTAKES
from fox_agents.mistake_kinds import MistakeKinds
from fox_envs import Decisions, FoxError, Policy, State, States, load_rules
from fox_train import diagnose
from fox_train.evaluation.breakdown import kinds_of

RACE, OUTFOXED = load_rules("fleeting-foxes-mini"), load_rules("outfoxed-mini")


def race_kind(state, chosen, best):
    """By playing each move, and reading its name."""

    def about(action):
        name, after = state.action_name(action), state.clone()
        after.apply(action)
        fox, rules, fields = int(name.split()[2]), state.rules, state.save()["state"]
        square, gap = fields["square"][fox], fields["gap"][fox]
        bonus = {"E": 2, "H": -2, ".": 0}
        gaps = [
            gap - pips - bonus[rules.track[(square + pips) % len(rules.track)]]
            for pips in rules.fox_die
            if pips < gap
        ]
        at_risk = max(gaps, default=0) + max(rules.hen_die) > len(rules.track)
        return f"(player {state.player})" in name, after.is_over, at_risk

    (own, ends, at_risk), (best_own, best_ends, best_at_risk) = about(chosen), about(best)
    if best_own and best_ends:
        return "missed catch"
    if ends:
        return "gave away the catch"
    if best_at_risk and not at_risk:
        return "ignored the hen"
    if own == best_own:
        return "wrong own fox" if own else "wrong rival fox"
    return "kept a poor die" if own else "gave away a good die"


def outfoxed_kind(state, chosen, best):
    verbs = tuple(state.action_name(action).split()[0] for action in (chosen, best))
    return {
        ("move", "move"): "poor route",
        ("search", "reveal"): "searched, not revealed",
        ("reveal", "search"): "revealed, not searched",
        ("accuse", "search"): "accused too soon",
        ("accuse", "reveal"): "accused too soon",
        ("search", "accuse"): "accused too late",
        ("reveal", "accuse"): "accused too late",
        ("accuse", "accuse"): "wrong suspect",
        ("keep", "remove"): "misjudged card",
        ("remove", "keep"): "misjudged card",
    }[verbs]


@functools.cache
def perfect_play(rules):
    return solve(rules).policy


class Planted(Policy):
    """Perfect, but it makes one kind of mistake whenever it can."""

    def __init__(self, rules, kind):
        self._perfect, self._kind, self.made = perfect_play(rules), kind, 0
        self._kind_of = race_kind if rules.game == RACE.game else outfoxed_kind

    def act(self, decisions):
        values, actions = self._perfect.action_values(decisions), self._perfect.act(decisions)
        for row, best in enumerate(actions):
            state = decisions.state(row)
            for action in np.flatnonzero(values[row] < values[row, best] - 1e-4):
                if self._kind_of(state, action, best) == self._kind:
                    actions[row], self.made = action, self.made + 1
                    break
        return actions


NEEDS = {"wrong suspect": {"accuse_unseen": True}, "misjudged card": {"from_memory": True}}
PLANTED = [
    pytest.param(load_rules(rules, **NEEDS.get(kind, {})), kind, id=kind)
    for rules in (RACE, OUTFOXED)
    for kind in kinds_of(rules)
    if kind != "forfeit"
]


@pytest.mark.parametrize(("rules", "kind"), PLANTED)
def test_a_planted_mistake_has_all_the_regret(rules, kind):
    found = diagnose(rules, agent := Planted(rules, kind), games=100)
    assert agent.made > 0
    assert {name for name, part in found.by_kind.items() if part} == {kind}
    # From memory, no table counts as exact, so the regret comes from the win rate.
    assert found.breakdown.exact == (kind != "misjudged card")
    assert found.by_kind[kind] == pytest.approx(
        found.regret, abs=0 if found.breakdown.exact else 0.15, rel=1e-9
    )
    (part,) = (part for part in found.breakdown.by_kind if part.mistakes)
    assert (part.mistakes, part.typical.kind) == (agent.made, kind)


@pytest.mark.parametrize(
    ("rules", "agent"),
    [
        (RACE, "greedy"),
        (RACE, "random"),
        (OUTFOXED, "detective"),
        pytest.param(OUTFOXED, "cautious", marks=pytest.mark.slow),
    ],
)
def test_the_kinds_add_up_to_the_exact_regret(rules, agent):
    found = diagnose(rules, agent)
    exact = solve(rules).value - exact_value(rules, agent).value
    low, high = found.breakdown.ci95
    assert low < exact < high
    assert high - low < 0.02
    assert sum(found.by_kind.values()) == pytest.approx(found.regret, abs=1e-12)


@pytest.mark.parametrize(
    "changes", [{"players": 4}, {"players": 3}, {"players": 3, "neutral_fox": True}]
)
def test_any_two_moves_of_a_race_fit_the_kind_that_playing_them_shows(changes):
    rules, rng = load_rules(RACE, **changes), np.random.default_rng(0)
    kinds, states = [*kinds_of(rules)], States.of([State(rules)] * 30)

    for _ in range(10):
        states.deal(0)
        states = states[~states.is_over]
        draws = states.action_masks() * (1 + rng.random((len(states), rules.foxes)))
        chosen, best = np.argsort(-draws, axis=1).T[:2]
        found = MISTAKES.of(Decisions.of(states), chosen, best)
        for state, kind, *moves in zip(states, found, chosen, best, strict=True):
            # Winning at once is never a mistake.
            after = state.clone()
            after.apply(moves[0])
            if after.outcome(state.player) != "win":
                assert kinds[kind] == race_kind(state, *moves)
        states.apply(best)


def test_kinds_that_leave_a_mistake_out_are_refused():
    states = States.of([State(RACE)])
    states.deal(0)
    kinds = MistakeKinds({"never": ""}, lambda decisions, chosen, best: {"never": chosen == best})
    with pytest.raises(FoxError, match="fits none"):
        kinds.of(Decisions.of(states), np.array([0]), np.array([1]))
