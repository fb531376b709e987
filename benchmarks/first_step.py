"""How long a game's first step takes with nothing compiled, beside an earlier release's.

It takes that release from this repository's history, and runs it on the same packages.
"""

import compileall
import io
import os
import statistics
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import results
from fox_envs import load_rules
from fox_envs.catalog import gymnasium_id
from fox_train.bench.timing import ratio

ROOT = Path(__file__).parents[1]
EARLIER = "84ed44d"
ROUNDS = 3
PRESETS = {"Race": "fleeting-foxes", "Outfoxed!": "outfoxed"}
# Compiling uses one thread, so the process's own clock is the wait on a machine that is free.
PROGRAM = """
import os, sys, time, gymnasium, fox_envs
assert os.path.samefile(fox_envs.__path__[0], "fox_envs")
started = time.process_time()
env = gymnasium.make(sys.argv[1])
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(time.process_time() - started)
"""


def seconds(checkout: Path, preset: str) -> float:
    command = [sys.executable, "-c", PROGRAM, gymnasium_id(load_rules(preset))]
    with tempfile.TemporaryDirectory() as empty:
        settings = os.environ | {"NUMBA_CACHE_DIR": empty, "OMP_NUM_THREADS": "1"}
        return float(subprocess.check_output(command, cwd=checkout, env=settings))


def main() -> None:
    archive = subprocess.check_output(["git", "archive", "--format=zip", EARLIER], cwd=ROOT)
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
        checkouts = ROOT, Path(folder)
        for checkout in checkouts:  # as pip would
            compileall.compile_dir(checkout / "fox_envs", quiet=1)
        for game, preset in PRESETS.items():
            rounds = [[seconds(checkout, preset) for checkout in checkouts] for _ in range(ROUNDS)]
            now, earlier = zip(*rounds, strict=True)
            rows.append({"preset": preset, "seconds": round(statistics.median(now), 1)})
            ratios.append(
                results.comparison(f"{game}, time to first step", EARLIER, ratio(now, earlier))
            )
    results.save("first_step", {"compiles": rows, "ratios": ratios}, ("numba", "llvmlite"))


if __name__ == "__main__":
    main()
