"""One training run, from a recipe to a folder."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fox_agents import load_agent, load_weights
from fox_agents.system.files import locked
from fox_agents.system.terminal import console, progress_bar
from fox_agents.weights import weights_files
from fox_envs import FoxError, Policy
from fox_envs.rule_lists import load_rule_sets, rule_sets_of, rules_to_play
from fox_envs.rule_sets import AnyRules, RuleSets, RuleSetsLike
from fox_envs.settings.documents import naming_source
from fox_envs.settings.files import read_mapping
from fox_envs.settings.validation import checked_flag, checked_number, checked_path
from fox_train.evaluation.evaluate import Entrant, as_list, opposition
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tables import as_typed
from fox_train.runs import migrations, rivals, run_folder
from fox_train.runs.algorithms import AlgorithmLike, installed_learners, load_algorithm
from fox_train.runs.checkpoint import Checkpoint
from fox_train.runs.curve import Curve
from fox_train.runs.defaults import as_learnt, maker_of
from fox_train.runs.recipe import Recipe
from fox_train.runs.recipe_files import (
    RecipeLike,
    check_fit,
    check_games,
    is_tracked,
    load_recipe,
    stored_recipe,
)
from fox_train.runs.stored import is_finished, read_facts
from fox_train.training.learners import require_libraries
from fox_train.training.recorder import Recorder
from fox_train.training.storable import storable
from fox_train.training.trainer import Callback, Trainer


@dataclass(frozen=True)
class Run:
    folder: Path
    agent: Any  # a Policy; that of our own learners has weights to save
    evaluation: Evaluation  # the agent first, then the baselines, on fresh games
    recipe: Recipe  # with every key, such as the algorithm that it took


def train(
    rules: RuleSetsLike,
    recipe: RecipeLike | None = None,
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    observe_rules: bool | None = None,
    warm_start: Entrant | None = None,
    callback: Callback | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **overrides: Any,
) -> Run:
    """Any key of a recipe, such as `algorithm`, `steps` or `seed`, is also a keyword.

    Without a recipe or an algorithm, it takes the best model-free learner for these rules.
    An agent that learns a family's training split is evaluated on its test split.
    `callback` gets each point of the curve, and may return False to end the run there.
    """
    _check_callback(callback)
    typed, rules = as_typed(rules), _as_asked(rules, observe_rules)
    progress, target = checked_flag("progress", progress), _checked_out(out)
    # For now any name will do, so that the recipe is checked with partners.
    overrides |= {} if partner is None else {"partner": ["random"] * len(as_list(partner))}
    first = None if warm_start is None else load_agent(storable(warm_start, rules), rules)
    if recipe is None and first is not None and (maker := maker_of(first)):
        overrides.setdefault("algorithm", maker)
    recipe = load_recipe(rules, recipe, **overrides)
    rules = as_learnt(rules, recipe.algorithm)
    # Before the opponent is loaded, which may mean a long solve.
    require_libraries(rules, recipe)
    check_games(recipe)
    run_folder.check_free(target, rules, may_resume=True)
    partner = list(recipe.partner) or None if partner is None else partner
    given = recipe.opponent or None if opponent is None else opponent
    rival = opposition(given, rules, progress, partner)
    if first is None and recipe.warm_start:
        first = load_agent(recipe.warm_start, rules)
    names = rivals.stored_names(rival, opponent, partner, rules)
    names["warm_start"] = rivals.stored_name(first, warm_start, rules)
    recipe = rivals.with_full_paths(recipe, rules).model_copy(update=names)
    trainer = Trainer(rules, recipe, rival)
    if first is not None:
        trainer.warm_start(first)
    with run_folder.started(target, rules, recipe) as folder:
        if progress:
            console(stderr=True).print(_opening(rules, recipe))
        run = _finish(trainer, folder, callback, progress)
    return replace(run, evaluation=replace(run.evaluation, name=typed))


def resume(
    folder: str | os.PathLike[str],
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    algorithm: AlgorithmLike | None = None,
    device: str | None = None,
    steps: int | None = None,
    out: str | os.PathLike[str] | None = None,
    callback: Callback | None = None,
    progress: bool = False,
) -> Run:
    """Go on from a run's last checkpoint. An agent or algorithm that was code is given again.

    A finished run is left as it is, and plays its closing comparison again. With `steps`, it is
    extended to that many in a new folder: `out`, or the next in `runs/`.
    """
    _check_callback(callback)
    folder, target = checked_path("folder", folder), _checked_out(out)
    progress = checked_flag("progress", progress)
    steps = None if steps is None else checked_number("steps", steps, lowest=1)
    if steps is None and out is not None:
        raise FoxError("a run goes on in its own folder; to extend it into another, give the steps")
    rules, recipe = _settings_in(folder, algorithm, device)
    run_folder.check_free(target, rules, may_resume=True)
    rival = _same_rival(folder, rules, recipe, opponent, partner, progress)
    with contextlib.ExitStack() as held:
        held.enter_context(locked(folder))
        if steps is not None:
            trainer = _longer(folder, rules, recipe, rival, steps)
            facts = {"extended_from": trainer.steps}
            new = held.enter_context(run_folder.started(target, rules, trainer.recipe, **facts))
            run_folder.copy_past_agents(folder, new)
            trainer.save(new)
            return _finish(trainer, new, callback, progress)
        if not is_finished(folder):
            return _finish(_stopped(folder, rules, recipe, rival), folder, callback, progress)
    agent: Policy
    if weights_files(folder):
        agent = load_weights(folder)
    else:
        agent = _stopped(folder, rules, recipe, rival).agent()
    recorder = Recorder(folder, rules, recipe, rival, Curve(0, {}))
    closing = recorder.closing_comparison(agent, progress, read_facts(folder).stopped_early)
    return Run(folder, agent, closing, recipe)


def _as_asked(given: RuleSetsLike, observe_rules: bool | None) -> AnyRules:
    """False leaves the rules' own key alone, but keeps the learner from setting it."""
    rules = rules_to_play(given, False if observe_rules is None else observe_rules)
    if observe_rules is None or not isinstance(rules, RuleSets) or rules.observe_rules:
        return rules
    return rule_sets_of(rules.to_dict(), {"observe_rules": False})


def _opening(rules: AnyRules, recipe: Recipe) -> str:
    extras = {"observe_rules": rules.observe_rules, "memory": getattr(recipe, "memory", 0) is True}
    source = f", from its recipe for {recipe.defaults_of}" * bool(recipe.defaults_of)
    used = " and ".join(name for name, is_on in extras.items() if is_on)
    return f"Training {recipe.algorithm}{f' with {used}' * bool(used)}{source}"


def _check_callback(callback: object) -> None:
    if not (callback is None or callable(callback)):
        raise FoxError(f"callback should be one function, not a {type(callback).__name__}")


def _checked_out(out: object) -> Path | None:
    return None if out is None else checked_path("out", out)


def _settings_in(
    folder: Path, algorithm: AlgorithmLike | None, device: str | None
) -> tuple[AnyRules, Recipe]:
    if not (folder / run_folder.RECIPE_FILE).is_file():
        raise FoxError(
            f"{folder} is not a run folder: it has no {run_folder.RECIPE_FILE}"
            + "; give the command that started it again" * (folder / run_folder.RUN_FILE).exists()
        )
    rules = load_rule_sets(run_folder.read_rules(folder))
    stored = read_mapping(folder / run_folder.RECIPE_FILE)
    name = stored.get("algorithm")
    if is_tracked(stored):
        raise FoxError(f"{folder} was written by a Tracker, so only its own loop can train it")
    if algorithm is not None and (given := load_algorithm(algorithm).name) != name:
        raise FoxError(f"{folder} was trained by {name}, not {given}")
    is_ours = name in list(migrations.STORED_ALGORITHMS)
    if algorithm is None and not is_ours and name not in list(installed_learners()):
        raise FoxError(f"{folder} was trained by {name}; give it again: --algorithm module:Class")
    recipe = stored_recipe(stored, None if is_ours else load_algorithm(algorithm or name).learner)
    with naming_source(stored):
        check_fit(rules, migrations.to_go_on_with(recipe))
    migrations.refuse_lost_agent(folder, recipe)
    return rules, recipe.model_copy(update={"device": device}) if device else recipe


def _same_rival(
    folder: Path, rules: AnyRules, recipe: Recipe, opponent: Any, partner: Any, progress: bool
) -> Policy | None:
    role, stored = (
        ("partner", recipe.partner) if recipe.partner else ("opponent", [recipe.opponent])
    )
    if opponent is None and partner is None:
        if code := next(filter(rivals.is_code, stored), None):
            raise FoxError(f"a file may not name code to run; give the {role} again: {code}")
        return opposition(recipe.opponent or None, rules, progress, recipe.partner or None)
    rival = opposition(opponent, rules, progress, partner)
    names = rivals.stored_names(rival, opponent, partner, rules)
    if (now := ", ".join(names.get("partner", [names["opponent"]]))) != (then := ", ".join(stored)):
        held = f"{'beside' if recipe.partner else 'against'} {then}" if then else "as a whole team"
        raise FoxError(f"{folder} was trained {held}, not {now}")
    return rival


def _stopped(folder: Path, rules: AnyRules, recipe: Recipe, rival: Policy | None) -> Trainer:
    if (path := folder / run_folder.CHECKPOINT_FILE).exists():
        return Trainer(rules, recipe, rival, Checkpoint.load(path))
    curve = folder / run_folder.CURVE_FILE
    has_learnt = curve.exists() and any(point.steps for point in Curve.load(curve).points)
    has_learnt |= (folder / run_folder.RUN_FILE).exists() and read_facts(folder).extended_from > 0
    if (
        has_learnt
        or rivals.is_code(recipe.warm_start)
        or recipe.warm_start == migrations.LOST_AGENT
    ):
        raise FoxError(f"{path} is missing; to start this run again, move its folder away")
    trainer = Trainer(rules, recipe, rival)
    if recipe.warm_start:
        trainer.warm_start(load_agent(recipe.warm_start, rules))
    return trainer


def _longer(
    folder: Path, rules: AnyRules, recipe: Recipe, rival: Policy | None, steps: int
) -> Trainer:
    saved = Checkpoint.load(folder / run_folder.CHECKPOINT_FILE)
    longer = migrations.to_go_on_with(recipe).model_copy(update={"steps": steps})
    if longer.rollouts <= saved.rollouts:
        raise FoxError(
            f"{folder} has trained for {saved.rollouts * recipe.rollout:,} steps; to extend it, "
            f"give a total of at least {(saved.rollouts + 1) * recipe.rollout:,}"
        )
    trainer = Trainer(rules, longer, rival, saved, saved_under=recipe)
    if first_weights := read_facts(folder).first_weights:
        trainer.facts["first_weights"] = first_weights
    return trainer


def _finish(trainer: Trainer, folder: Path, callback: Callback | None, progress: bool) -> Run:
    recipe = trainer.recipe
    recorder = Recorder(folder, trainer.rules, recipe, trainer.rival, trainer.curve)
    try:
        with recorder, progress_bar(progress) as bar:
            trainer.run(recorder, bar, callback)
        agent = trainer.agent()
        agent.name = str(folder)
        facts = {"stopped_early": True} if trainer.done < recipe.rollouts else {}
        return Run(folder, agent, recorder.finish(agent, trainer.cost, progress, **facts), recipe)
    except (KeyboardInterrupt, OSError) as stop:
        own = " --algorithm module:Class" * (recipe.learner is not None)
        stop.add_note(f"to go on from the last checkpoint: fox train --resume {folder}{own}")
        raise
