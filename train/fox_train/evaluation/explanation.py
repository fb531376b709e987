"""An agent's mistakes, in words and tables."""

import textwrap
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.table import Table

from fox_agents.system.terminal import printable
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import AgentResult, Breakdown, Mistake, Part
from fox_train.evaluation.tables import print_paragraph, table

# Less than this is not shown in points with two decimals.
_SAME = 5e-5
_LONGEST_QUOTE = 1000


def in_points(figure: float, interval: Interval, sign: str = "") -> list[str]:
    low, high = (f"{100 * end:{sign}z.2f}" for end in interval)
    return [f"{100 * figure:{sign}z.2f}", f"{low} to {high}"]


def largest_first(parts: Iterable[Part]) -> list[Part]:
    return sorted((part for part in parts if part.mistakes), key=lambda part: -part.regret)


def parts_table(first: str, parts: Iterable[Part], whole: Breakdown) -> Table:
    lost = "points lost" if whole.exact else "points lost, estimated"
    return table(
        [first, lost, "95% interval", "share", "mistakes a game"],
        (
            [
                part.name,
                *in_points(part.regret, part.ci95),
                f"{part.regret / whole.lost:.0%}",
                f"{part.mistakes / whole.games:.3f}",
            ]
            for part in parts
            if part.mistakes
        ),
    )


def about_breakdown(result: AgentResult, whole: Breakdown) -> Iterator[str]:
    if whole.choices:
        best = "a best move" if whole.exact else "a move that its judge rates highest"
        yield f"It took {best} in {whole.best_moves:.1%} of its {whole.choices:,} choices."
    if whole.lost and (result.regret is None or abs(whole.lost - result.regret) > _SAME):
        lost, interval = in_points(whole.lost, whole.ci95)
        yield (
            f"Its mistakes add up to {lost} points ({interval})"
            + f" in the {whole.games:,} games that were judged" * (whole.games < result.games)
            + ", as estimated" * (not whole.exact)
            + ("." if result.regret is None else "; its regret comes from its win rate.")
        )
    if whole.lost and not whole.exact:
        yield "The intervals leave out the judge's own errors, which tend to add to the losses."


def print_breakdown(result: AgentResult, whole: Breakdown, console: Console) -> None:
    if whole.lost:
        basis = "exact" if whole.exact else "estimated"
        console.print(f"\nWhat {printable(result.agent)} lost, by kind of mistake ({basis})\n")
        console.print(parts_table("kind", largest_first(whole.by_kind), whole))
        print_paragraph(about_breakdown(result, whole), console)


def mistake_in_words(mistake: Mistake, result: AgentResult) -> str:
    count = len(result.by_rule_set)
    under = f", under rule set {mistake.game * count // result.games}" if count else ""
    return (
        f"Game {mistake.game}{under}: lost {100 * mistake.loss:.2f} points with "
        f"'{mistake.chosen}'; '{mistake.best}' wins {mistake.best_win_chance:.2%}"
    )


def print_mistake(label: str, mistake: Mistake, result: AgentResult, console: Console) -> None:
    console.print(f"\n{label} {printable(mistake_in_words(mistake, result))}")
    print_position(mistake, console)


def print_position(mistake: Mistake, console: Console) -> None:
    lines = [
        *map(printable, mistake.position.splitlines()),
        *quoted(mistake.reply, mistake.reasoning),
    ]
    console.print(textwrap.indent("\n".join(lines), "   "))


def words_in(reply: str | None, reasoning: str | None) -> Iterator[tuple[str, str]]:
    """What a model reasoned and replied, under those headings. Of long ones, only the end."""
    if reasoning and reasoning not in (reply or ""):
        yield "It reasoned", _end_of(reasoning)
    if reply is not None:
        yield "It replied" if reply.strip() else "It replied with nothing", _end_of(reply)


def quoted(reply: str | None, reasoning: str | None) -> Iterator[str]:
    """Lines for a terminal."""
    for heading, words in words_in(reply, reasoning):
        yield heading + (":" if words else ".")
        yield from (f"> {printable(line)}".rstrip() for line in words.splitlines())


def _end_of(words: str) -> str:
    words = words.strip()
    return words if len(words) <= _LONGEST_QUOTE else f"[...] {words[-_LONGEST_QUOTE:]}"
