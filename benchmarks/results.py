"""The file in which the benchmarks keep their latest figures, for the docs' tables."""

import importlib.metadata
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fox_train.bench.timing import Spread
from fox_train.versions import processor

PATH = Path(__file__).with_name("results.json")
FORMAT_VERSION = 1


def load() -> dict[str, Any]:
    results: dict[str, Any] = json.loads(PATH.read_text(encoding="utf-8")) if PATH.exists() else {}
    return results


def save(section: str, figures: dict[str, Any], packages: Iterable[str], **others: str) -> None:
    """`others` are the versions of packages that ran in another environment."""
    versions = {package: importlib.metadata.version(package) for package in packages} | others
    results = load() | {section: {"processor": processor(), "versions": versions, **figures}}
    text = json.dumps({"version": FORMAT_VERSION, **results}, indent=1, ensure_ascii=False)
    PATH.write_text(f"{text}\n", encoding="utf-8")


def rounded(spread: Spread) -> dict[str, float]:
    return {name: float(f"{figure:.3g}") for name, figure in spread._asdict().items()}


def comparison(ours: str, peer: str, ratio: Spread) -> dict[str, Any]:
    """A ratio, which is also printed."""
    figures = f"{ratio.median:7.2f}× ({ratio.low:.2f} to {ratio.high:.2f})"
    print(f"{ours:48} {peer:48} {figures}", flush=True)
    return {"ours": ours, "peer": peer, "ratio": rounded(ratio)}
