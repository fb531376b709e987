"""One training run, from a recipe to a folder."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.progress import Progress
from sb3_contrib import MaskablePPO

from fox_agents import Network, save_weights
from fox_agents.registry import baseline_names
from fox_agents.terminal import progress_bar
from fox_agents.weights import WEIGHTS_FILE
from fox_envs import Policy, Rules
from fox_envs.catalog import RulesLike, load_game
from fox_train.evaluation.evaluate import Entrant, evaluate, opposition
from fox_train.evaluation.results import Evaluation
from fox_train.extras import versions
from fox_train.training import run_folder
from fox_train.training.conversion import to_network
from fox_train.training.curve import Curve, Point
from fox_train.training.ppo import AfterEachUpdate, make_model
from fox_train.training.recipe import Recipe, RecipeLike, load_recipe
from fox_train.training.vec_env import FoxVecEnv


@dataclass(frozen=True)
class Run:
    folder: Path
    network: Network
    evaluation: Evaluation  # the agent first, then the baselines, on fresh games


class Seeds(NamedTuple):
    training: int
    curve: int
    final: int

    @classmethod
    def of_run(cls, seed: int) -> "Seeds":
        return cls(*np.random.SeedSequence(seed).generate_state(len(cls._fields)).tolist())


def train(
    rules: RulesLike,
    recipe: RecipeLike | None = None,
    *,
    opponent: Entrant | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **overrides: Any,
) -> Run:
    """Train MaskablePPO. Any key of a recipe, such as `steps` or `seed`, is also a keyword."""
    game = load_game(rules)
    recipe = load_recipe(game.rules, recipe, **overrides)
    rival = opposition(recipe.opponent or None if opponent is None else opponent, game, progress)
    recipe = recipe.model_copy(update={"opponent": "" if rival is None else rival.name})
    seeds = Seeds.of_run(recipe.seed)
    env = FoxVecEnv(game.rules, recipe.envs, opponent=rival, illegal="raise")

    folder = run_folder.start_run(None if out is None else Path(out), game.rules, recipe)
    facts = {
        "rules_hash": game.rules.hash,
        "seed": recipe.seed,
        "derived_seeds": seeds._asdict(),
        "versions": versions("torch", "stable-baselines3", "sb3-contrib"),
    }
    run_folder.write_json(folder / run_folder.RUN_FILE, facts)

    model = make_model(recipe, env, seeds.training, folder / run_folder.TENSORBOARD_FOLDER)
    with progress_bar(progress) as bar:
        watcher = _Watcher(model, game.rules, recipe, rival, folder, bar, progress)
        try:
            model.learn(recipe.rollouts * recipe.rollout, AfterEachUpdate(watcher.after_update))
        finally:
            model.logger.close()

    network = to_network(model, game.rules)
    network.name = str(folder)
    evaluation = evaluate(
        game.rules,
        [network, *baseline_names(game.rules)],
        opponent=rival,
        games=recipe.final_games,
        seed=seeds.final,
        progress=progress,
    )
    last = watcher.curve.points[-1]
    results = {"steps": last.steps, "seconds": last.seconds, "evaluation": evaluation.to_dict()}
    run_folder.write_json(folder / run_folder.RUN_FILE, facts | results)
    watcher.curve.draw(folder / run_folder.PICTURE_FILE, run_folder.rules_label(game.rules))
    return Run(folder, network, evaluation)


class _Watcher:
    """Evaluates and saves the agent at intervals, and keeps the progress bar."""

    def __init__(
        self,
        model: MaskablePPO,
        rules: Rules,
        recipe: Recipe,
        rival: Policy | None,
        folder: Path,
        bar: Progress,
        progress: bool,
    ) -> None:
        self._model, self._rules, self._recipe, self._rival = model, rules, recipe, rival
        self._folder, self._bar = folder, bar
        # A log has no bar, so it gets a line for each point.
        self._prints_lines = progress and bar.disable
        self._task = bar.add_task("Training", total=recipe.rollouts)
        points = np.linspace(0, recipe.rollouts, min(recipe.evaluations, recipe.rollouts) + 1)
        self._due = set(points.round().astype(int).tolist())
        baselines = self._evaluate(list(baseline_names(rules))).results
        self.curve = Curve(baselines[0].games, {each.agent: each.win_rate for each in baselines})
        self._started = time.perf_counter()

    def after_update(self, updates: int) -> None:
        self._bar.update(self._task, completed=updates)
        if updates not in self._due:
            return
        network, steps = to_network(self._model, self._rules), updates * self._recipe.rollout
        result = self._evaluate([network]).results[0]
        seconds = round(time.perf_counter() - self._started, 2)
        self.curve.points.append(Point(steps, seconds, result.win_rate, result.ci95))
        self.curve.save(self._folder / run_folder.CURVE_FILE)
        save_weights(network, self._folder / WEIGHTS_FILE)
        self._model.logger.record("eval/win_rate", result.win_rate)
        self._model.logger.dump(steps)

        status = f"Step {steps:,}: wins {result.win_rate:.1%}"
        self._bar.update(self._task, description=status)
        if self._prints_lines:
            self._bar.console.print(f"{status} after {seconds:.0f} s")

    def _evaluate(self, agents: list[Entrant]) -> Evaluation:
        games, seed = self._recipe.curve_games, Seeds.of_run(self._recipe.seed).curve
        return evaluate(
            self._rules, agents, opponent=self._rival, games=games, seed=seed, regret=False
        )
