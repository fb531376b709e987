"""The folder that holds one training run."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from fox_agents.files import write_atomically
from fox_envs import FoxError, Rules, load_rules, preset_names
from fox_envs.config_files import to_yaml
from fox_train.training.recipe import Recipe

#: Of the run file and the curve file.
FORMAT_VERSION = 1
RUNS = Path("runs")
RULES_FILE = "rules.yaml"
RECIPE_FILE = "recipe.yaml"
RUN_FILE = "run.json"
CURVE_FILE = "curve.json"
PICTURE_FILE = "curve.png"
CHECKPOINT_FILE = "checkpoint.safetensors"
LOCK_FILE = ".lock"
TENSORBOARD_FOLDER = "tensorboard"
PAST_AGENTS_FOLDER = "past"


def rules_label(rules: Rules) -> str:
    """The name of the preset that these rules equal, or else their game and hash."""
    presets = (name for name in preset_names() if load_rules(name) == rules)
    return next(presets, f"{rules.game}-{rules.hash[:8]}")


def past_agent_file(folder: Path, steps: int) -> Path:
    return folder / PAST_AGENTS_FOLDER / f"step-{steps}.safetensors"


def past_agents(folder: Path) -> dict[int, Path]:
    """The agent at each point of the curve, by its steps, the earliest first."""
    files = (folder / PAST_AGENTS_FOLDER).glob("step-*.safetensors")
    named = ((file.stem.removeprefix("step-"), file) for file in files)
    return dict(sorted((int(steps), file) for steps, file in named if steps.isdecimal()))


def start_run(out: Path | None, rules: Rules, recipe: Recipe) -> Path:
    """Claim a folder that holds nothing yet: `out`, or the next free one in `runs/`."""
    if out is None:
        label = rules_label(rules)
        numbered = (RUNS / f"{label}-{number}" for number in itertools.count(1))
        folder = next(folder for folder in numbered if _claim(folder, rules))
    elif _claim(out, rules):
        folder = out
    else:
        raise FoxError(f"{out} is already in use, and a run never overwrites; choose a new folder")
    describe_run(folder, rules, recipe)
    return folder


def describe_run(folder: Path, rules: Rules, recipe: Recipe) -> None:
    """Write the rules and the recipe, unless they are there already."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, settings in ((RULES_FILE, rules), (RECIPE_FILE, recipe)):
        content = to_yaml(settings.to_dict()).encode()
        if not (folder / name).exists() or (folder / name).read_bytes() != content:
            write_atomically(folder / name, content)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time. The system lets go of the lock when its process dies."""
    import filelock  # here, so that commands that train nothing start without it

    try:
        held = filelock.FileLock(folder / LOCK_FILE).acquire(timeout=0)
    except filelock.Timeout:
        raise FoxError(f"{folder} is in use by another command; let it end, or stop it") from None
    with held:
        yield


def _claim(folder: Path, rules: Rules) -> bool:
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            return False
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FoxError(f"cannot make the run folder {folder}: {error.strerror}") from None
    try:
        # Exclusive, so that of two runs that start together only one gets the folder.
        with (folder / RULES_FILE).open("x", encoding="utf-8") as file:
            file.write(rules.to_yaml())
    except FileExistsError:
        return False
    return True
