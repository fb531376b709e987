"""One training run, from a recipe to a folder."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fox_agents import load_weights
from fox_agents.registry import baseline_names
from fox_agents.system.terminal import console, progress_bar
from fox_agents.trained.agent import TrainedAgent
from fox_envs import FoxError, Policy, load_rules
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.game import Game
from fox_envs.settings.files import read_mapping
from fox_train.evaluation.evaluate import Entrant, evaluate, opposition
from fox_train.evaluation.summary import Evaluation
from fox_train.json_files import read_json, write_json
from fox_train.reports.plots import draw_curves
from fox_train.runs import rivals, run_folder
from fox_train.runs.checkpoint import Checkpoint
from fox_train.runs.curve import Curve
from fox_train.runs.recipe import Recipe
from fox_train.runs.recipe_files import RecipeLike, load_recipe
from fox_train.runs.stored import StoredRun, is_finished
from fox_train.training.trainer import Seeds, Trainer
from fox_train.versions import versions


@dataclass(frozen=True)
class Run:
    folder: Path
    agent: TrainedAgent
    evaluation: Evaluation  # the agent first, then the baselines, on fresh games


def train(
    rules: RulesLike,
    recipe: RecipeLike | None = None,
    *,
    opponent: Entrant | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **overrides: Any,
) -> Run:
    """Any key of a recipe, such as `algorithm`, `steps` or `seed`, is also a keyword."""
    game = load_game(rules)
    recipe = load_recipe(rules, recipe, **overrides)
    rival = opposition(recipe.opponent or None if opponent is None else opponent, game, progress)
    recipe = rivals.with_full_paths(recipe, game.rules).model_copy(
        update={"opponent": rivals.stored_name(rival, opponent, game.rules)}
    )
    trainer = Trainer(game.rules, recipe, rival)
    with run_folder.started(None if out is None else Path(out), game.rules, recipe) as folder:
        if progress and recipe.defaults_of:
            console(stderr=True).print(
                f"Starting from the {recipe.algorithm} recipe of {recipe.defaults_of}"
            )
        return _finish(trainer, folder, progress)


def resume(
    folder: str | os.PathLike[str],
    *,
    opponent: Entrant | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Run:
    """Go on from a run's last checkpoint. An opponent that was code must be given again.

    A finished run is left as it is, and plays its closing comparison again.
    """
    folder = Path(folder)
    if not (folder / run_folder.RECIPE_FILE).is_file():
        raise FoxError(
            f"{folder} is not a run folder: it has no {run_folder.RECIPE_FILE}"
            + "; give the command that started it again" * (folder / run_folder.RULES_FILE).exists()
        )
    game = load_game(load_rules(folder / run_folder.RULES_FILE))
    stored = read_mapping(folder / run_folder.RECIPE_FILE)
    recipe = load_recipe(game.rules, stored, **({} if device is None else {"device": device}))
    rival = _same_rival(folder, game, recipe.opponent, opponent, progress)
    with run_folder.locked(folder):
        if not is_finished(folder):
            return _finish(Trainer(game.rules, recipe, rival, _saved(folder)), folder, progress)
    agent = load_weights(folder)
    return Run(folder, agent, _closing_comparison(agent, recipe, rival, progress))


def _same_rival(
    folder: Path, game: Game[Any], stored: str, given: Entrant | None, progress: bool
) -> Policy | None:
    if given is None and rivals.is_code(stored):
        raise FoxError(f"a file may not name code to run; give the opponent again: {stored}")
    rival = opposition(stored or None if given is None else given, game, progress)
    if given is not None and (name := rivals.stored_name(rival, given, game.rules)) != stored:
        raise FoxError(f"{folder} was trained against {stored}, not {name}")
    return rival


def _saved(folder: Path) -> Checkpoint | None:
    if (path := folder / run_folder.CHECKPOINT_FILE).exists():
        return Checkpoint.load(path)
    curve = folder / run_folder.CURVE_FILE
    if curve.exists() and any(point.steps for point in Curve.load(curve).points):
        raise FoxError(f"{path} is missing; to start this run again, move its folder away")
    return None


def _closing_comparison(
    agent: TrainedAgent, recipe: Recipe, rival: Policy | None, progress: bool
) -> Evaluation:
    return evaluate(
        agent.rules,
        [agent, *baseline_names(agent.rules)],
        opponent=rival,
        games=recipe.final_games,
        seed=Seeds.of_run(recipe.seed).final,
        progress=progress,
    )


def _finish(trainer: Trainer, folder: Path, progress: bool) -> Run:
    rules, recipe = trainer.rules, trainer.recipe
    run_file = folder / run_folder.RUN_FILE
    facts = read_json(run_file, dict, run_folder.FORMAT_VERSION) if run_file.exists() else {}
    facts |= {
        "rules_hash": rules.hash,
        "seed": recipe.seed,
        "derived_seeds": trainer.seeds._asdict(),
        "versions": versions("torch", "stable-baselines3", "sb3-contrib"),
    }
    write_json(run_file, facts, run_folder.FORMAT_VERSION)
    with progress_bar(progress) as bar:
        try:
            # A log has no bar, so it gets a line for each point.
            trainer.run(folder, bar, prints_lines=progress and bar.disable)
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note(f"to go on from the last checkpoint: fox train --resume {folder}")
            raise

    agent = trainer.learner.agent()
    agent.name = str(folder)
    evaluation = _closing_comparison(agent, recipe, trainer.rival, progress)
    stored = StoredRun(folder, rules, recipe, trainer.curve, trainer.cost.core_seconds, None)
    draw_curves([stored], folder / run_folder.PICTURE_FILE)
    results = {"steps": trainer.steps}
    results |= {name: round(spent, 2) for name, spent in asdict(trainer.cost).items()}
    ending = results | {"evaluation": evaluation.to_dict()}
    # Written last, because it marks the run as finished.
    write_json(run_file, facts | ending, run_folder.FORMAT_VERSION)
    return Run(folder, agent, evaluation)
