"""One training run, from a recipe to a folder."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fox_agents.registry import baseline_names, runs_code
from fox_agents.terminal import progress_bar
from fox_agents.trained import TrainedAgent
from fox_envs import FoxError, Policy, load_rules
from fox_envs.catalog import RulesLike, load_game
from fox_envs.config_files import read_mapping
from fox_train.evaluation.evaluate import Entrant, evaluate, opposition
from fox_train.evaluation.results import Evaluation
from fox_train.reports.plots import draw_curves
from fox_train.reports.runs import StoredRun
from fox_train.training import run_folder
from fox_train.training.checkpoint import Checkpoint
from fox_train.training.recipe_files import RecipeLike, load_recipe
from fox_train.training.trainer import Trainer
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
    recipe = load_recipe(game.rules, recipe, **overrides)
    rival = opposition(recipe.opponent or None if opponent is None else opponent, game, progress)
    recipe = recipe.model_copy(update={"opponent": _stored_name(rival)})
    trainer = Trainer(game.rules, recipe, rival)
    folder = run_folder.start_run(None if out is None else Path(out), game.rules, recipe)
    return _finish(trainer, folder, progress)


def resume(
    folder: str | os.PathLike[str],
    *,
    opponent: Entrant | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Run:
    """Go on from a run's last checkpoint. An opponent that was code must be given again."""
    folder = Path(folder)
    if not (folder / run_folder.RECIPE_FILE).is_file():
        raise FoxError(f"{folder} is not a run folder: it has no {run_folder.RECIPE_FILE}")
    game = load_game(load_rules(folder / run_folder.RULES_FILE))
    stored = read_mapping(folder / run_folder.RECIPE_FILE)
    recipe = load_recipe(game.rules, stored, **({} if device is None else {"device": device}))
    if opponent is None and runs_code(recipe.opponent):
        raise FoxError(f"a file may not name code to run; pass --opponent {recipe.opponent}")
    rival = opposition(recipe.opponent or None if opponent is None else opponent, game, progress)
    if rival is not None and _stored_name(rival) != recipe.opponent:
        raise FoxError(f"{folder} was trained against {recipe.opponent}, not {rival.name}")
    path = folder / run_folder.CHECKPOINT_FILE
    saved = Checkpoint.load(path) if path.exists() else None
    return _finish(Trainer(game.rules, recipe, rival, saved), folder, progress)


def _stored_name(rival: Policy | None) -> str:
    """A path is stored in full, so that the run can be resumed from anywhere."""
    if rival is None:
        return ""
    is_stored = isinstance(rival, TrainedAgent) and rival.name != "pretrained"
    return (
        str(Path(rival.name).resolve()) if is_stored and Path(rival.name).exists() else rival.name
    )


def _finish(trainer: Trainer, folder: Path, progress: bool) -> Run:
    rules, recipe = trainer.rules, trainer.recipe
    facts = {
        "rules_hash": rules.hash,
        "seed": recipe.seed,
        "derived_seeds": trainer.seeds._asdict(),
        "versions": versions("torch", "stable-baselines3", "sb3-contrib"),
    }
    if not (folder / run_folder.RUN_FILE).exists():
        run_folder.write_json(folder / run_folder.RUN_FILE, facts)
    with progress_bar(progress) as bar:
        try:
            # A log has no bar, so it gets a line for each point.
            trainer.run(folder, bar, prints_lines=progress and bar.disable)
        except (KeyboardInterrupt, OSError) as stop:
            stop.add_note(f"to go on from the last checkpoint: fox train --resume {folder}")
            raise

    agent = trainer.learner.agent()
    agent.name = str(folder)
    evaluation = evaluate(
        rules,
        [agent, *baseline_names(rules)],
        opponent=trainer.rival,
        games=recipe.final_games,
        seed=trainer.seeds.final,
        progress=progress,
    )
    stored = StoredRun(folder, rules, recipe, trainer.curve, trainer.cost.core_seconds, None)
    draw_curves([stored], folder / run_folder.PICTURE_FILE)
    results = {"steps": trainer.steps}
    results |= {name: round(spent, 2) for name, spent in asdict(trainer.cost).items()}
    # Written last, because it marks the run as finished.
    run_folder.write_json(
        folder / run_folder.RUN_FILE, facts | results | {"evaluation": evaluation.to_dict()}
    )
    return Run(folder, agent, evaluation)
