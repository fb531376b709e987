"""The loop of a run: learning, the curve, the pool and checkpoints."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.progress import Progress
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from fox_agents import TooLargeError, load_agent, save_weights
from fox_agents.registry import baseline_names
from fox_agents.trained.agent import NotFiniteError
from fox_agents.weights import WEIGHTS_FILE
from fox_envs import FoxError, Policy, Rules
from fox_train.evaluation.evaluate import Entrant, evaluate
from fox_train.evaluation.results import AgentResult
from fox_train.runs import run_folder
from fox_train.runs.checkpoint import Checkpoint, Cost
from fox_train.runs.curve import Curve, Point
from fox_train.runs.recipe import Recipe
from fox_train.runs.recipe_files import check_games
from fox_train.runs.rivals import weights_digest
from fox_train.training.footprint import require_room
from fox_train.training.interrupts import deferred_interrupt
from fox_train.training.learners.dqn import DQNLearner
from fox_train.training.learners.learner import Learner, Setting
from fox_train.training.learners.ppo import PPOLearner
from fox_train.training.learners.q_learning import QLearner
from fox_train.training.learners.values import ValueLearner
from fox_train.training.pool import Pool

_LEARNERS: dict[str, Callable[[Any, Setting], Learner[Any]]] = {
    "maskable-ppo": PPOLearner,
    "dqn": DQNLearner,
    "q-learning": QLearner,
    "values": ValueLearner,
}
_SECONDS_BETWEEN_CHECKPOINTS = 60


class Seeds(NamedTuple):
    training: int
    curve: int
    final: int

    @classmethod
    def of_run(cls, seed: int) -> "Seeds":
        return cls(*np.random.SeedSequence(seed).generate_state(len(cls._fields)).tolist())


class Trainer:
    """Making one writes nothing."""

    def __init__(
        self, rules: Rules, recipe: Recipe, rival: Policy | None, saved: Checkpoint | None = None
    ) -> None:
        self.rules, self.recipe, self.rival = rules, recipe, rival
        check_games(recipe)
        require_room(rules, recipe)
        self.seeds = Seeds.of_run(recipe.seed)
        baselines = [load_agent(name, rules) for name in recipe.pool_baselines if recipe.self_play]
        rivals = weights_digest([rival, *baselines])
        self._run = recipe.digest("device", before=rules.hash, after=rivals)
        if saved is not None and saved.run != self._run:
            raise FoxError(
                "the checkpoint was made with other rules, another recipe, "
                "or an opponent whose weights have changed"
            )
        self.done, self.cost = (0, Cost()) if saved is None else (saved.rollouts, saved.cost)
        self.curve = Curve(0, {}) if saved is None else saved.curve

        self._pool: Pool | None = None
        if recipe.self_play:
            self._pool = Pool(rules, baselines, recipe.pool_size, recipe.latest_share)
            self._pool.agents = [] if saved is None else saved.pool
        # Games in progress are not stored, and a resumed run must not repeat its first ones.
        later = np.random.SeedSequence([self.seeds.training, self.done]).generate_state(1).item()
        self._logger = Logger(None, [])
        setting = Setting(
            rules, self._pool or rival, later if self.done else self.seeds.training, self._logger
        )
        self.learner = _LEARNERS[recipe.algorithm](recipe, setting)
        if saved is not None:
            self.learner.restore(dict(saved.learner))

    @property
    def steps(self) -> int:
        return self.done * self.recipe.rollout

    def run(self, folder: Path, bar: Progress, prints_lines: bool) -> None:
        """Train to the end. Ctrl-C saves a checkpoint before it interrupts."""
        recipe, logs = self.recipe, folder / run_folder.TENSORBOARD_FOLDER
        task = bar.add_task("Training", total=recipe.rollouts, completed=self.done)
        points, snapshots = self._spread(recipe.evaluations), self._spread(recipe.snapshots)
        self._logger.output_formats.append(TensorBoardOutputFormat(str(logs)))
        saved_at = time.perf_counter()
        try:
            with deferred_interrupt() as interrupted:
                while not self.curve.points or self.done < recipe.rollouts:
                    if self.curve.points:
                        self._learn()
                    if self._pool is not None and self.done in snapshots:
                        self._pool.add(self.learner.agent())
                    if self.done in points:
                        status = self._add_point(folder)
                        bar.update(task, description=status)
                        if prints_lines:
                            bar.console.print(f"{status} after {self.cost.seconds:.0f} s")
                    self._logger.dump(self.steps)
                    bar.update(task, completed=self.done)
                    is_due = time.perf_counter() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
                    if (stops := interrupted.is_set()) or is_due or self.done in points:
                        self._save(folder)
                        saved_at = time.perf_counter()
                    if stops:
                        raise KeyboardInterrupt
        except NotFiniteError:
            raise FoxError("training has diverged; try a lower learning_rate") from None
        except MemoryError:
            raise TooLargeError("training ran out of memory; try fewer envs") from None
        finally:
            self._logger.close()

    def _learn(self) -> None:
        started, used = time.perf_counter(), time.process_time()
        self.learner.learn(self.done)
        self.done += 1
        self.cost.seconds += time.perf_counter() - started
        self.cost.core_seconds += time.process_time() - used

    def _spread(self, count: int) -> set[int]:
        """The start, and this many evenly spaced numbers of rollouts up to the last."""
        points = np.linspace(0, self.recipe.rollouts, min(count, self.recipe.rollouts) + 1)
        return set(points.round().astype(int).tolist())

    def _add_point(self, folder: Path) -> str:
        if not self.curve.points:
            baselines = self._evaluate(list(baseline_names(self.rules)))
            self.curve = Curve(
                baselines[0].games, {each.agent: each.win_rate for each in baselines}
            )
        agent = self.learner.agent()
        (result,) = self._evaluate([agent])
        self.curve.points.append(
            Point(self.steps, round(self.cost.seconds, 2), result.win_rate, result.ci95)
        )
        self._logger.record("eval/win_rate", result.win_rate)
        self.curve.save(folder / run_folder.CURVE_FILE)
        (folder / run_folder.PAST_AGENTS_FOLDER).mkdir(exist_ok=True)
        save_weights(agent, run_folder.past_agent_file(folder, self.steps))
        save_weights(agent, folder / WEIGHTS_FILE)
        return f"Step {self.steps:,}: wins {result.win_rate:.1%}"

    def _evaluate(self, agents: list[Entrant]) -> list[AgentResult]:
        games, seed = self.recipe.curve_games, self.seeds.curve
        return evaluate(
            self.rules, agents, opponent=self.rival, games=games, seed=seed, regret=False
        ).results

    def _save(self, folder: Path) -> None:
        pool = [] if self._pool is None else self._pool.agents
        state = self.learner.state()
        checkpoint = Checkpoint(self._run, self.done, self.cost, self.curve, state, pool)
        checkpoint.save(folder / run_folder.CHECKPOINT_FILE)
