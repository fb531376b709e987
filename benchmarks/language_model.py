"""Score a small chat model through a real server, and run both examples with it.

    python benchmarks/language_model.py                # all three parts
    python benchmarks/language_model.py served inspect

Calls that are in runs/language-model/ are not made again.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import results

MODEL, GAMES = "HuggingFaceTB/SmolLM2-135M-Instruct", "fleeting-foxes-mini"
ASKING = ["--max-tokens", "12", "--temperature", "0", "--concurrency", "1"]
INSPECTED = 10
SCRATCH, EXAMPLES = Path("runs/language-model"), Path(__file__).parents[1] / "examples"
PROGRAMS = Path(sys.executable).parent


@contextlib.contextmanager
def serving() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    where = ["--host", host, "--port", str(port), "--dtype", "float32"]
    with (SCRATCH / "server.log").open("w") as log:
        command = [PROGRAMS / "transformers", "serve", MODEL, *where]
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while True:
            if server.poll() is not None:
                sys.exit(f"the server has ended; see {log.name}")
            with contextlib.suppress(OSError), socket.create_connection((host, port)):
                break
            time.sleep(1)
        yield f"http://{host}:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def evaluated(rules: str, url: str, *options: str) -> list[dict[str, Any]]:
    command = ["eval", rules, "--model", MODEL, "--base-url", url, *ASKING, *options]
    subprocess.run([PROGRAMS / "fox", *command, "--out", SCRATCH / rules], check=True)
    found: list[dict[str, Any]] = read(SCRATCH / rules / "result.json")["results"]
    return found


def read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def on_puzzles(result: dict[str, Any], folder: Path | None = None) -> dict[str, Any]:
    """With the replies from its folder, from which a test works the score out again."""
    figures = {key: result[key] for key in ("agent", "puzzles", "score", "ci95", "best_moves")}
    if folder is None:
        return figures
    calls = map(json.loads, (folder / "agent-0.jsonl").read_bytes().splitlines())
    said = {call["game"]: call["move"] for call in calls}
    moves = "|".join(said[at] or "" for at in range(result["puzzles"]))
    return figures | {"replies": result["replies"], "moves": moves}


def served() -> None:
    with serving() as url:
        games = evaluated(GAMES, url, "--agent", "greedy", "--agent", "random")
        model, *scripts = evaluated("standard", url, "--retries", "0")
    keys = "agent", "games", "wins", "regret", "regret_ci95", "replies", "outcomes"
    figures = {
        "rules": GAMES,
        "games": [{key: result[key] for key in keys} for result in games],
        "puzzles": [on_puzzles(model, SCRATCH / "standard"), *map(on_puzzles, scripts)],
    }
    results.save("served_model", figures, ["transformers", "openai"])


def inspect() -> None:
    with serving() as url:
        model = ["--model", f"openai-api/local/{MODEL}", "--model-base-url", url, *ASKING[:4]]
        rest = ["--limit", str(INSPECTED), "--log-dir", str(SCRATCH.resolve() / "inspect")]
        command = [str(PROGRAMS / "inspect"), "eval", "inspect_task.py", *model, *rest]
        subprocess.run(
            command, check=True, cwd=EXAMPLES, env=os.environ | {"LOCAL_API_KEY": "none"}
        )


def grpo() -> None:
    if not ((out := SCRATCH / "grpo") / "scores.json").exists():
        subprocess.run([sys.executable, EXAMPLES / "grpo.py", "--out", out], check=True)
    figures = read(out / "scores.json")
    figures |= {when: on_puzzles(figures[when], out / when) for when in ("before", "after")}
    results.save("grpo", figures, ["trl", "transformers", "torch"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (served, inspect, grpo)}
    SCRATCH.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or parts:
        parts[name]()
