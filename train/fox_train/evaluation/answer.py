"""What a comparison leads with: one table, and sentences that say how to read it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from rich.table import Table

from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import AgentResult, Difference, Reference, Replies
from fox_train.evaluation.tables import recall_label, rounded_up, span, table

#: A fraction, and its 95% interval.
Figure: TypeAlias = tuple[float, Interval]

LUCK_ASIDE = ", luck aside"
POOL_BOUND = "That is the mean over the pool's members, as if it were told which one it meets."


class Row(NamedTuple):
    name: str
    win_rate: float
    ci95: Interval
    regret: Figure | None


def label(result: AgentResult) -> str:
    return recall_label(result.agent, result.perfect_recall)


def best_estimate(result: AgentResult) -> float:
    return result.best_estimate[0]


def row_of(result: AgentResult) -> Row:
    regret, interval = result.regret, result.regret_ci95
    known = None if regret is None or interval is None else (regret, interval)
    return Row(label(result), result.win_rate, result.ci95, known)


def answer_table(first: str, rows: Iterable[Row], reference: Reference | None) -> Table:
    headings = [first, "win rate", "95% interval"]
    if reference is not None:
        headings += ["regret" + " at most" * (reference.kind == "upper_bound"), "95% interval"]
    cells = []
    for row in rows:
        cells.append([row.name, f"{row.win_rate:.2%}", span(row.ci95)])
        if reference is not None and row.regret is not None:
            regret, (low, high) = row.regret
            cells[-1] += [f"{100 * regret:z.2f}", f"{100 * low:z.2f} to {100 * high:z.2f}"]
    return table(headings, cells)


def about_regret(
    reference: Reference, results: Sequence[AgentResult], has_partners: bool, has_pool: bool = False
) -> Iterator[str]:
    best = recall_label("perfect play", reference.perfect_recall)
    if reference.kind == "upper_bound":
        most = rounded_up(reference.value)
        yield f"Regret is in points below a bound: {best} wins at most {most}."
        if has_pool:
            yield POOL_BOUND
        elif has_partners:
            yield "That is a whole perfect team, since no best response to the partners is known."
    else:
        wins = f"{'' if reference.exact else 'about '}{reference.value:.2%}"
        yield f"Regret is in points below {best}, which wins {wins}{' beside them' * has_partners}."
    if any(best_estimate(result) != result.win_rate for result in results):
        yield "It is judged move by move, so it leaves out the luck that a win rate has."
    if len(results[0].by_rule_set) > 1:
        yield "Its interval is over rule sets, so it allows for others like these."
        yield "The other intervals are over games, and hold for these rule sets alone."


def about_replies(counted: Iterable[tuple[str, Replies | None]]) -> Iterator[str]:
    for name, replies in counted:
        if replies is None:
            continue
        tokens = f", with {replies.input_tokens:,} tokens in and {replies.output_tokens:,} out"
        yield f"{name}: {replies.total:,} calls{tokens * bool(replies.output_tokens)}."
        if replies.unreadable:
            empty = f", {replies.empty:,} of them empty" * bool(replies.empty)
            yield f"{name}: {replies.unreadable:,} of {replies.total:,} replies unreadable{empty}."
        if replies.cut_off:
            yield f"{name}: {replies.cut_off:,} replies cut off; a higher --max-tokens gives room."
        if replies.unreadable == replies.total:
            yield 'A reply is read if its last line is "Answer: N".'


def about_endings(results: Iterable[AgentResult]) -> Iterator[str]:
    """Those that the game itself did not decide."""
    for result in results:
        for ending, words in ("forfeit", "forfeited"), ("truncation", "cut short by max_turns"):
            if count := round(result.outcomes.get(ending, 0) * result.games):
                games = f"{count:,} of {result.games:,} games"
                yield f"{result.agent}: {games} {words}, and counted as not won."


def comparisons(
    results: Sequence[AgentResult], differences: Sequence[Difference], scripts: Sequence[str]
) -> Iterator[str]:
    """Each agent with the best script, and the best agent with the next.

    `differences` has each pair of the results, in their order.
    """
    places = range(len(results))
    pairs = [(first, second) for first in places for second in places[first + 1 :]]
    paired = dict(zip(pairs, differences, strict=True))
    ranked = sorted(places, key=lambda at: -best_estimate(results[at]))
    agents = [at for at in ranked if results[at].agent not in scripts]
    played = [at for at in ranked if at not in agents]

    def compared(one: int, other: int, epithet: str = "") -> str:
        pair = paired[min(one, other), max(one, other)]
        low, high = pair.ci95
        lead = (pair.difference, (low, high)) if one < other else (-pair.difference, (-high, -low))
        lead, how = more_precise(results[one], results[other], lead)
        return in_words(label(results[one]), label(results[other]), lead, epithet, how)

    for agent in sorted(agents):
        # A script that is told what the agent has to remember is no fair match for it.
        fair = [at for at in played if results[at].perfect_recall <= results[agent].perfect_recall]
        if rivals := fair or played:
            among = " without perfect recall" * (rivals[0] != played[0])
            yield compared(agent, rivals[0], f", the best script here{among}" * (len(played) > 1))
    if len(agents) > 1:
        yield compared(agents[0], agents[1])


def lead_over(one: Figure, other: Figure) -> Figure:
    """The sum of two margins holds however the figures are correlated."""
    (rate, (low, high)), (its_rate, (its_low, its_high)) = one, other
    return rate - its_rate, (low - its_high, high - its_low)


def in_words(name: str, rival: str, lead: Figure, epithet: str = "", how: str = "") -> str:
    """Who wins more, if the 95% interval of the `lead` says so."""
    points, (low, high) = lead
    if low <= 0 <= high:
        figures = f"{100 * points:+z.2f} points ({100 * low:+.2f} to {100 * high:+.2f})"
        return f"These results do not tell {name} from {rival}{epithet}: {figures}{how}."
    verb, rival = "beats" if points > 0 else "trails", rival + epithet + "," * bool(epithet)
    low, high = sorted(100 * abs(end) for end in (low, high))
    return (
        f"{name} {verb} {rival} by {100 * abs(points):.2f} points ({low:.2f} to {high:.2f}){how}."
    )


def more_precise(one: AgentResult, other: AgentResult, paired: Figure) -> tuple[Figure, str]:
    if (own := one.adjusted) is not None and (its := other.adjusted) is not None:
        _, (low, high) = lead = lead_over((own.win_rate, own.ci95), (its.win_rate, its.ci95))
        if high - low < paired[1][1] - paired[1][0]:
            return lead, LUCK_ASIDE
    return paired, ""
