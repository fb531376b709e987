"""The folder that holds one training run."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fox_agents.system.files import InUseError, is_lock_or_draft, locked, write_atomically
from fox_envs import FoxError
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.documents import Document
from fox_envs.settings.files import MAX_FILE_BYTES, read_mapping, to_yaml
from fox_train.json_files import read_json, write_json
from fox_train.learners.recipe import Recipe, TrackedRecipe
from fox_train.runs.defaults import changes_from_today

#: Of the run file and the curve file.
FORMAT_VERSION = 1
RUNS = Path("runs")
RULES_FILE = "rules.yaml"
RECIPE_FILE = "recipe.yaml"
RUN_FILE = "run.json"
CURVE_FILE = "curve.json"
PICTURE_FILE = "curve.png"
CHECKPOINT_FILE = "checkpoint.safetensors"
TENSORBOARD_FOLDER = "tensorboard"
PAST_AGENTS_FOLDER = "past"
# A run may hold a list of rules far longer than anyone would type.
_RULES_SCALE = 64


def read_rules(folder: Path) -> Document:
    return read_mapping(folder / RULES_FILE, _RULES_SCALE)


def past_agent_file(folder: Path, steps: int, suffix: str) -> Path:
    return folder / PAST_AGENTS_FOLDER / f"step-{steps}{suffix}"


def past_agents(folder: Path) -> dict[int, Path]:
    """The agent at each point of the curve, by its steps, the earliest first."""
    files = (folder / PAST_AGENTS_FOLDER).glob("step-*.*")
    named = ((file.stem.removeprefix("step-"), file) for file in files)
    return dict(sorted((int(steps), file) for steps, file in named if steps.isdecimal()))


def copy_past_agents(source: Path, folder: Path) -> None:
    """Each is whole or absent, which a plain copy on a full disk would not be."""
    for file in past_agents(source).values():
        (folder / PAST_AGENTS_FOLDER).mkdir(exist_ok=True)
        write_atomically(folder / PAST_AGENTS_FOLDER / file.name, file.read_bytes())


def note(folder: Path, **facts: Any) -> None:
    """Add to the run file."""
    path = folder / RUN_FILE
    earlier = read_json(path, dict, FORMAT_VERSION) if path.exists() else {}
    write_json(path, earlier | facts, FORMAT_VERSION)


@contextlib.contextmanager
def started(out: Path | None, rule_sets: RuleSets, recipe: Recipe, **facts: Any) -> Iterator[Path]:
    """Describe a run in a free folder, `out` or the next in `runs/`, and hold that folder."""
    if len(rule_sets.to_yaml().encode()) > _RULES_SCALE * MAX_FILE_BYTES // 4:
        raise FoxError("a run cannot store so many rule sets; give fewer, or a split's name")
    label = rule_sets.folder_label
    numbered = (RUNS / f"{label}-{number}" for number in itertools.count(1))
    for folder in numbered if out is None else [out]:
        with contextlib.ExitStack() as held:
            if _claim(folder, rule_sets, held):
                (folder / RUN_FILE).unlink(missing_ok=True)
                describe_run(folder, rule_sets, recipe, **facts)
                yield folder
                return
    raise _in_use(folder, not isinstance(recipe, TrackedRecipe))


def check_free(out: Path | None, rule_sets: RuleSets, may_resume: bool = False) -> None:
    """Fail before long work, as `started` would after it."""
    with contextlib.suppress(OSError):
        if out is not None and not _is_free(out, rule_sets):
            raise _in_use(out, may_resume)


def _in_use(out: Path, may_resume: bool) -> FoxError:
    resuming = ", or --resume it" * (may_resume and (out / RECIPE_FILE).exists())
    return FoxError(
        f"{out} is already in use, and a run never overwrites; choose a new folder{resuming}"
    )


def describe_run(folder: Path, rule_sets: RuleSets, recipe: Recipe, **facts: Any) -> None:
    """Write what is not there yet. From its recipe on, a folder can be resumed."""
    folder.mkdir(parents=True, exist_ok=True)
    changed = changes_from_today(rule_sets, recipe)
    if recipe.opponent == rule_sets.first_game.baseline:  # the default, once it is spelt out
        changed = [key for key in changed if key != "opponent"]
    if not (folder / RUN_FILE).exists():
        kind = "tracked" if isinstance(recipe, TrackedRecipe) else "trained"
        if recipe.learner is not None:
            facts = {"track": recipe.learner.track, **facts}
        note(folder, kind=kind, default_recipe=recipe.defaults_of, changed_keys=changed, **facts)
    # A later key at its first value is left out, but a repeat would then take today's default.
    keys = recipe.to_dict() | recipe.model_dump(mode="json", include={*changed}, exclude_none=True)
    for name, settings in ((RULES_FILE, rule_sets.to_dict()), (RECIPE_FILE, keys)):
        content = to_yaml(settings).encode()
        if not (folder / name).exists() or (folder / name).read_bytes() != content:
            write_atomically(folder / name, content)


def _claim(folder: Path, rule_sets: RuleSets, held: contextlib.ExitStack) -> bool:
    try:
        if not _is_free(folder, rule_sets):
            return False
        folder.mkdir(parents=True, exist_ok=True)
        held.enter_context(locked(folder))
    except InUseError:
        return False
    except OSError as error:
        raise FoxError(f"cannot make the run folder {folder}: {error.strerror}") from None
    # Another run may have come and gone meanwhile.
    return _is_free(folder, rule_sets)


def _is_free(folder: Path, rule_sets: RuleSets) -> bool:
    """Whether it holds nothing but what a start on these rules leaves when it is cut short."""

    def is_left_over(path: Path) -> bool:
        if path.name == RULES_FILE and path.is_file():
            return rule_sets.to_yaml().encode().startswith(path.read_bytes().replace(b"\r", b""))
        if path.name == RUN_FILE and path.is_file():
            return b'"default_recipe"' in (text := path.read_bytes()) and b'"seed"' not in text
        return is_lock_or_draft(path)

    return not folder.exists() or (folder.is_dir() and all(map(is_left_over, folder.iterdir())))
