"""Diagnoses of the same games, as one result."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fox_envs import FoxError
from fox_train.evaluation import answer
from fox_train.evaluation.intervals import paired
from fox_train.evaluation.summary import Evaluation

if TYPE_CHECKING:
    from fox_train.diagnosis.diagnose import Diagnosis

#: The page has a colour and a mark for each.
MOST_AGENTS = 4


class LeftOut(NamedTuple):
    """An agent whose diagnosis an error ended."""

    agent: str
    error: str


def check_count(agents: int) -> None:
    if agents > MOST_AGENTS:
        raise FoxError(f"a page holds up to {MOST_AGENTS} agents side by side, not {agents}")


class SideBySide:
    """No two of its agents have the same name."""

    def __init__(self, found: Sequence["Diagnosis"], left_out: Sequence[LeftOut] = ()) -> None:
        check_count(len(found))
        first = _terms(found[0].evaluation)
        for each in found[1:]:
            if differing := [
                key for key, at in _terms(each.evaluation).items() if at != first[key]
            ]:
                raise FoxError(
                    f"{found[0].result.agent} and {each.result.agent} were not diagnosed on the "
                    f"same games: they differ in {', '.join(differing)}"
                )
        self.found, self.left_out = [*_named_apart(found)], left_out
        #: With every agent's result, but no differences.
        self.evaluation = dataclasses.replace(
            found[0].evaluation,
            results=[each.result for each in self.found],
            no_regret=next(filter(None, (each.evaluation.no_regret for each in found)), ""),
        )

    def comparisons(self) -> Iterator[str]:
        """The first agent with each of the others."""
        first = self.found[0].result
        for found in self.found[1:]:
            other = found.result
            lead, how = answer.more_precise(first, other, _lead(self.found[0], found))
            yield answer.in_words(answer.label(first), answer.label(other), lead, how=how)

    def to_dict(self) -> dict[str, Any]:
        """What `diagnosis.json` holds, but for its version."""
        values = self.evaluation.to_dict()
        del values["version"], values["differences"]
        return values | {
            "results": [each.to_dict()["results"][0] for each in self.found],
            "failures": [each._asdict() for each in self.left_out],
            "rules": self.evaluation.rule_sets.to_dict(),
        }


def _lead(one: "Diagnosis", other: "Diagnosis") -> answer.Figure:
    """In wins, game by game. One that ended before their turn is the same for both."""
    own, its = one.result, other.result
    if one.breakdown.games < own.games:
        return answer.lead_over((own.win_rate, own.ci95), (its.win_rate, its.ci95))
    first, second = (
        {*each.decisions["game"][each.decisions["outcome"] == "win"].tolist()}
        for each in (one, other)
    )
    return own.win_rate - its.win_rate, paired(len(first - second), len(second - first), own.games)


def _terms(evaluation: Evaluation) -> dict[str, object]:
    return {
        "rules": evaluation.rule_sets.hash,
        "opponent": evaluation.opponent,
        "partner": evaluation.partner,
        "games": evaluation.results[0].games,
        "seed": evaluation.seed,
        "what judged them": (evaluation.basis, evaluation.reference is None),
    }


def _named_apart(found: Sequence["Diagnosis"]) -> Iterator["Diagnosis"]:
    """Two functions, or two live models, may well have one name."""
    taken: set[str] = set()
    for each in found:
        own = each.result.agent
        numbered = itertools.chain([own], (f"{own} ({number})" for number in itertools.count(2)))
        taken.add(name := next(name for name in numbered if name not in taken))
        results = [dataclasses.replace(each.result, agent=name)]
        evaluation = dataclasses.replace(each.evaluation, results=results)
        yield dataclasses.replace(each, evaluation=evaluation)
