"""One training run, from a recipe to a folder."""

import contextlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fox_agents import load_agent, load_weights
from fox_agents.pool import name_of
from fox_agents.system.files import locked
from fox_agents.system.terminal import console, reporting
from fox_agents.weights import weights_files
from fox_envs import FoxError, Policy
from fox_envs.rule_lists import load_rule_sets, rule_sets_of, rules_to_play
from fox_envs.rule_sets import RuleSets, RuleSetsLike
from fox_envs.settings.documents import naming_source
from fox_envs.settings.files import read_mapping
from fox_envs.settings.validation import checked_flag, checked_number, checked_path
from fox_envs.task import Task
from fox_train.evaluation.entrants import Entrant, as_list, task_of
from fox_train.evaluation.summary import Evaluation
from fox_train.learners import algorithm_of
from fox_train.learners.recipe import Recipe
from fox_train.runs import agent_names, migrations, run_folder
from fox_train.runs.algorithms import AlgorithmLike, installed_learners, load_algorithm, own_learner
from fox_train.runs.checkpoint import Checkpoint
from fox_train.runs.curve import Curve
from fox_train.runs.defaults import maker_of
from fox_train.runs.recipe_files import RecipeLike, check_fit, load_recipe, stored_recipe
from fox_train.runs.stored import is_finished, read_facts
from fox_train.training.needs import require_libraries
from fox_train.training.recorder import Recorder
from fox_train.training.storable import storable
from fox_train.training.trainer import Callback, Trainer


@dataclass(frozen=True)
class Run:
    """What `train` and `resume` return. The `evaluation` is the closing comparison."""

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
    """Train an agent in a run folder. Any key of a recipe, such as `steps`, is also a keyword.

    Without a recipe or an algorithm, it takes the best model-free learner for these rules.
    An agent that learns a family's training split is evaluated on its test split.
    `callback` gets each point of the curve, and may return False to end the run there.
    """
    _check_callback(callback)
    rule_sets = _as_asked(rules, observe_rules)
    progress, target = checked_flag("progress", progress), _checked_out(out)
    if partner is not None:
        overrides["partner"] = [name_of(each) for each in as_list(partner)]
    first = None if warm_start is None else load_agent(storable(warm_start, rule_sets), rule_sets)
    if recipe is None and first is not None and (maker := maker_of(first)):
        overrides.setdefault("algorithm", maker)
    recipe = load_recipe(rule_sets, recipe, **overrides)
    rule_sets = algorithm_of(recipe).as_learnt(rule_sets)
    # Before the opponent is loaded, which may mean a long solve.
    require_libraries(rule_sets, recipe)
    if recipe.device != "cpu" and not algorithm_of(recipe).can_use_gpu:
        ignored = f"{recipe.algorithm} runs on the CPU, and not on {recipe.device}"
        warnings.warn(f"{ignored}; maskable-ppo and dqn take a device", stacklevel=2)
    run_folder.check_free(target, rule_sets, may_resume=True)
    opponent = recipe.opponent or None if opponent is None else opponent
    partner = recipe.partner or None if partner is None else partner
    task = task_of(rule_sets, opponent, partner, progress)
    if first is None and recipe.warm_start:
        first = load_agent(recipe.warm_start, rule_sets)
    names = agent_names.stored_names(task, opponent, partner)
    if first is not None:
        names["warm_start"] = agent_names.stored_name(first, warm_start, rule_sets)
    recipe = agent_names.with_full_paths(recipe.model_copy(update=names), rule_sets)
    trainer = Trainer(task, recipe)
    if first is not None:
        trainer.warm_start(first)
    with run_folder.started(target, rule_sets, recipe) as folder:
        if progress:
            console(stderr=True).print(_opening(rule_sets, recipe))
        return _finish(trainer, folder, callback, progress)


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
    rule_sets, recipe = _settings_in(folder, algorithm, device)
    run_folder.check_free(target, rule_sets, may_resume=True)
    task = _same_task(folder, rule_sets, recipe, opponent, partner, progress)
    with contextlib.ExitStack() as held:
        held.enter_context(locked(folder))
        if steps is not None:
            trainer = _longer(folder, task, recipe, steps)
            facts = {"extended_from": trainer.steps}
            new = held.enter_context(run_folder.started(target, rule_sets, trainer.recipe, **facts))
            run_folder.copy_past_agents(folder, new)
            trainer.save(new)
            return _finish(trainer, new, callback, progress)
        if not is_finished(folder):
            return _finish(_stopped(folder, task, recipe), folder, callback, progress)
    agent: Policy
    if weights_files(folder):
        agent = load_weights(folder)
    else:
        agent = _stopped(folder, task, recipe).agent()
    recorder = Recorder(folder, task, recipe, Curve(0, {}))
    closing = recorder.closing_comparison(agent, progress, read_facts(folder).stopped_early)
    return Run(folder, agent, closing, recipe)


def _as_asked(given: RuleSetsLike, observe_rules: bool | None) -> RuleSets:
    """False leaves the rules' own key alone, but keeps the learner from setting it."""
    rule_sets = rules_to_play(given, False if observe_rules is None else observe_rules)
    if observe_rules is None or not rule_sets.is_list or rule_sets.first.observe_rules:
        return rule_sets
    hidden = rule_sets_of(rule_sets.to_dict(), {"observe_rules": False})
    hidden.typed = rule_sets.typed
    return hidden


def _opening(rule_sets: RuleSets, recipe: Recipe) -> str:
    extras = {
        "observe_rules": rule_sets.first.observe_rules,
        "memory": getattr(recipe, "memory", 0) is True,
    }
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
) -> tuple[RuleSets, Recipe]:
    if not (folder / run_folder.RECIPE_FILE).is_file():
        raise FoxError(
            f"{folder} is not a run folder: it has no {run_folder.RECIPE_FILE}"
            + "; give the command that started it again" * (folder / run_folder.RUN_FILE).exists()
        )
    rule_sets = load_rule_sets(run_folder.read_rules(folder))
    stored = read_mapping(folder / run_folder.RECIPE_FILE)
    name = stored.get("algorithm")
    if read_facts(folder).kind_for(stored) == "tracked":
        raise FoxError(f"{folder} was written by a Tracker, so only its own loop can train it")
    if algorithm is not None and (given := load_algorithm(algorithm).name) != name:
        raise FoxError(f"{folder} was trained by {name}, not {given}")
    is_ours = name in list(migrations.STORED_ALGORITHMS)
    if algorithm is None and not is_ours and name not in list(installed_learners()):
        raise FoxError(f"{folder} was trained by {name}; give it again: --algorithm module:Class")
    recipe = stored_recipe(
        stored, None if is_ours else own_learner(load_algorithm(algorithm or name))
    )
    with naming_source(stored):
        check_fit(rule_sets, migrations.to_go_on_with(recipe))
    migrations.refuse_lost_agent(folder, recipe)
    return rule_sets, recipe.model_copy(update={"device": device}) if device else recipe


def _same_task(
    folder: Path, rule_sets: RuleSets, recipe: Recipe, opponent: Any, partner: Any, progress: bool
) -> Task[Any]:
    role, stored = (
        ("partner", recipe.partner) if recipe.partner else ("opponent", [recipe.opponent])
    )
    if opponent is None and partner is None:
        if code := next(filter(agent_names.is_code, stored), None):
            raise FoxError(f"a file may not name code to run; give the {role} again: {code}")
        return task_of(rule_sets, recipe.opponent or None, recipe.partner or None, progress)
    task = task_of(rule_sets, opponent, partner, progress)
    names = agent_names.stored_names(task, opponent, partner)
    if (now := ", ".join(names.get("partner", [names["opponent"]]))) != (then := ", ".join(stored)):
        held = f"{'beside' if recipe.partner else 'against'} {then}" if then else "as a whole team"
        raise FoxError(f"{folder} was trained {held}, not {now}")
    return task


def _stopped(folder: Path, task: Task[Any], recipe: Recipe) -> Trainer:
    if (path := folder / run_folder.CHECKPOINT_FILE).exists():
        return Trainer(task, recipe, Checkpoint.load(path))
    curve = folder / run_folder.CURVE_FILE
    has_learnt = curve.exists() and any(point.steps for point in Curve.load(curve).points)
    has_learnt |= read_facts(folder).extended_from > 0
    first = recipe.warm_start
    if has_learnt or agent_names.is_code(first) or first == migrations.LOST_AGENT:
        raise FoxError(f"{path} is missing; to start this run again, move its folder away")
    trainer = Trainer(task, recipe)
    if first:
        trainer.warm_start(load_agent(first, task))
    return trainer


def _longer(folder: Path, task: Task[Any], recipe: Recipe, steps: int) -> Trainer:
    saved = Checkpoint.load(folder / run_folder.CHECKPOINT_FILE)
    longer = migrations.to_go_on_with(recipe).model_copy(update={"steps": steps})
    if longer.rollouts <= saved.rollouts:
        raise FoxError(
            f"{folder} has trained for {saved.rollouts * recipe.rollout:,} steps; to extend it, "
            f"give a total of at least {(saved.rollouts + 1) * recipe.rollout:,}"
        )
    trainer = Trainer(task, longer, saved, saved_under=recipe)
    if first_weights := read_facts(folder).first_weights:
        trainer.facts["first_weights"] = first_weights
    return trainer


def _finish(trainer: Trainer, folder: Path, callback: Callback | None, progress: bool) -> Run:
    recipe = trainer.recipe
    recorder = Recorder(folder, trainer.task, recipe, trainer.curve)
    try:
        with recorder, reporting(progress) as report:
            trainer.run(recorder, report, callback)
        agent = trainer.agent()
        agent.name = str(folder)
        facts = {"stopped_early": True} if trainer.done < recipe.rollouts else {}
        return Run(folder, agent, recorder.finish(agent, trainer.cost, progress, **facts), recipe)
    except (KeyboardInterrupt, OSError) as stop:
        own = " --algorithm module:Class" * (recipe.learner is not None)
        stop.add_note(f"to go on from the last checkpoint: fox train --resume {folder}{own}")
        raise
