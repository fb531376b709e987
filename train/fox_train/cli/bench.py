"""`fox bench`."""

from typing import Annotated, Any

import typer

from fox_agents.system.terminal import console, reporting
from fox_envs import Rules
from fox_envs.catalog import game_names, preset_names
from fox_envs.settings.validation import checked_number
from fox_envs.threads import checked_threads
from fox_train.bench import workloads
from fox_train.bench.timing import Spread, Workload, in_turns, one_core
from fox_train.cli import options
from fox_train.evaluation.tables import table
from fox_train.versions import processor, versions

FORMAT_VERSION = 1
SECONDS = 0.2


def bench_command(
    rules: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RULES]...", help="Presets or YAML files.  [default: both games]"),
    ] = None,
    rounds: Annotated[int, options.number_option("Times to measure each interface.")] = 7,
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Measure the speed of each interface on this machine."""
    rules = rules or sorted({*game_names()} & {*preset_names()})
    named = {name: options.rules_from(name, settings) for name in rules}
    rounds, threads = checked_number("rounds", rounds, 1, 1000), checked_threads(threads)
    results = []
    with reporting(True) as report:
        for number, (name, loaded) in enumerate(named.items()):
            report("Measuring", number / len(named))
            about = {"rules": name, "rules_hash": loaded.hash}
            results += [about | each for each in _measure(loaded, rounds, threads)]
    if as_json:
        facts = {"processor": processor(), "rounds": rounds, "results": results}
        options.print_json({"version": FORMAT_VERSION, **facts, "versions": versions()})
        return
    console().print(f"Random legal play on {processor()}: the median of {rounds} rounds\n")
    headings = ["rules", "interface", "threads", "games", "bytes a step", "steps a second", "range"]
    console().print(table(headings, map(_row, results), names=2))


def _measure(rules: Rules, rounds: int, threads: int) -> list[dict[str, Any]]:
    with one_core():
        alone = workloads.on_one_core(rules, SECONDS)
        rates = in_turns(alone, rounds, SECONDS)
    results = [_result(name, 1, alone[name], rates[name]) for name in alone]
    if threads > 1:
        large = workloads.batched(rules, workloads.LARGE_BATCH, threads)
        results.append(_result("batch", threads, large, in_turns({"": large}, rounds, SECONDS)[""]))
    return results


def _result(name: str, threads: int, workload: Workload, rates: list[float]) -> dict[str, Any]:
    return {
        "interface": name,
        "threads": threads,
        "games": workload.games,
        "bytes_a_step": workload.bytes_a_step,
        "steps_a_second": Spread.of(rates)._asdict(),
    }


def _row(result: dict[str, Any]) -> list[str]:
    median, low, high = (f"{rate:,.0f}" for rate in result["steps_a_second"].values())
    counts = (f"{result[key]:,}" for key in ("threads", "games", "bytes_a_step"))
    return [result["rules"], result["interface"], *counts, median, f"{low} to {high}"]
