"""The loop of a run: learning, the curve, the pool and checkpoints."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fox_agents import TooLargeError, load_agent
from fox_agents.solvers.resources import OnProgress
from fox_agents.trained.agent import NotFiniteError
from fox_envs import FoxError, Policy
from fox_envs.task import Task, policy_for
from fox_train.learners import learner_type
from fox_train.learners.recipe import Recipe
from fox_train.runs import migrations, run_folder
from fox_train.runs.checkpoint import Checkpoint, Cost
from fox_train.runs.curve import Curve, Point
from fox_train.training.interrupts import deferred_interrupt
from fox_train.training.needs import require_libraries, require_room
from fox_train.training.recorder import Recorder, Seeds, as_figures
from fox_train.training.self_play import SelfPlay

_SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True)
class CurvePoint(Point):
    """What the `callback` of `train` or `resume` gets at each point of the curve."""

    agent: Policy
    folder: Path
    #: The learner's latest figures.
    logs: Mapping[str, float]


#: It returns False to end the run early.
Callback: TypeAlias = Callable[[CurvePoint], object]


class Trainer:
    """Making one writes nothing."""

    def __init__(
        self,
        task: Task[Any],
        recipe: Recipe,
        saved: Checkpoint | None = None,
        saved_under: Recipe | None = None,
    ) -> None:
        """`saved_under` is the recipe of a shorter run, if the checkpoint is that run's."""
        self.task, self.recipe, rule_sets = task, recipe, task.rule_sets
        #: For the run file.
        self.facts: dict[str, str] = {}
        current = migrations.to_go_on_with(recipe)
        if current is not recipe:
            self.facts["continued_by"] = current.algorithm
        require_libraries(rule_sets, current)
        kind = learner_type(current)
        require_room(rule_sets, current)
        baselines = [
            load_agent(name, rule_sets) for name in recipe.pool_baselines if recipe.self_play
        ]
        weights = task.identity.weights + "".join(each.identify().weights for each in baselines)
        around = {"before": rule_sets.hash, "after": weights}
        self._run = recipe.digest("device", **around)
        if saved is not None and saved.run != (saved_under or recipe).digest("device", **around):
            raise FoxError(
                "the checkpoint was made with other rules, another recipe, "
                "or an opponent whose weights have changed"
            )
        self.done, self.cost = (0, Cost()) if saved is None else (saved.rollouts, saved.cost)
        self.curve = Curve(0, {}) if saved is None else saved.curve

        self._pool: SelfPlay | None = None
        if recipe.self_play:
            self._pool = SelfPlay(task.rules, recipe, baselines)
            for past in [] if saved is None else saved.pool:
                self._pool.add(past)
            task = task.against(self._pool)
        seed = Seeds.of_run(recipe.seed).training
        if self.done:
            # Games in progress are not stored, and a resumed run must not repeat its first ones.
            seed = np.random.SeedSequence([seed, self.done]).generate_state(1).item()
        self.learner = kind(task, current, seed)
        if saved is not None:
            if agent := migrations.earlier_agent(rule_sets, saved_under or recipe, saved.learner):
                self.learner.warm_start(agent)
            else:
                self.learner.restore(dict(saved.learner))
        elif self._pool is not None:
            self._pool.check_member(self.agent())

    @property
    def steps(self) -> int:
        return self.done * self.recipe.rollout

    def warm_start(self, agent: Policy) -> None:
        self.learner.warm_start(agent)
        if weights := agent.identify().weights:
            self.facts["first_weights"] = hashlib.sha256(weights.encode()).hexdigest()[:8]

    def agent(self) -> Policy:
        return policy_for(self.learner.agent(), self.task.rule_sets)

    def run(self, recorder: Recorder, report: OnProgress, callback: Callback | None) -> None:
        """Train to the end, or until the callback says stop. Ctrl-C first saves a checkpoint."""
        recipe, logs = self.recipe, dict[str, float]()
        run_folder.note(recorder.folder, **self.facts)
        if recipe.warm_start and not self.curve.points:
            # A solve may be stopped, and the first weights may be nowhere else.
            self.save(recorder.folder)
        # Before Ctrl-C is deferred, so that it stops a solve at once.
        recorder.find_table(report)
        report(activity := "Training", self.done / recipe.rollouts)
        points, snapshots = self._spread(recipe.evaluations), self._spread(recipe.snapshots)
        saved_at = time.perf_counter()
        try:
            with deferred_interrupt() as interrupted:
                while not self.curve.points or self.done < recipe.rollouts:
                    if self.curve.points:
                        logs = self._learn()
                        recorder.log(self.steps, logs)
                    if self._pool is not None and self.done in snapshots:
                        self._pool.add(self.agent())
                    if self.done in points:
                        point = recorder.add_point(self.steps, self.cost, agent := self.agent())
                        activity = str(point)
                    report(activity, self.done / recipe.rollouts)
                    is_due = time.perf_counter() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
                    if (stops := interrupted.is_set()) or is_due or self.done in points:
                        self.save(recorder.folder)
                        saved_at = time.perf_counter()
                    if stops:
                        raise KeyboardInterrupt
                    if callback is not None and self.done in points:
                        told = CurvePoint(
                            **vars(point), agent=agent, folder=recorder.folder, logs=logs
                        )
                        if isinstance(answer := callback(told), bool | np.bool_) and not answer:
                            return
        except NotFiniteError:
            rate = "learning_rate" if hasattr(recipe, "learning_rate") else "rate of learning"
            raise FoxError(f"training has diverged; try a lower {rate}") from None
        except MemoryError:
            raise TooLargeError("training ran out of memory; try fewer envs") from None

    def save(self, folder: Path) -> None:
        pool = [] if self._pool is None else self._pool.agents
        given = self.learner.state()
        try:
            state = {name: np.asarray(values) for name, values in given.items()}
        except (AttributeError, TypeError, ValueError, RuntimeError) as error:
            raise FoxError(f"a learner's state is a dict of NumPy arrays: {error}") from None
        for name, values in state.items():
            if not isinstance(name, str):
                raise FoxError(f"a learner's state has text for names, and {name!r} is none")
            if values.dtype.kind not in "biuf":
                raise FoxError(f"a learner's state is arrays of numbers, and {name!r} is not")
        checkpoint = Checkpoint(self._run, self.done, self.cost, self.curve, state, pool)
        checkpoint.save(folder / run_folder.CHECKPOINT_FILE)

    def _learn(self) -> dict[str, float]:
        with self.cost.counted():
            logs = self.learner.learn(self.done)
        self.done += 1
        return {} if logs is None else as_figures(logs)

    def _spread(self, count: int) -> set[int]:
        """The start, and this many evenly spaced numbers of rollouts up to the last."""
        points = np.linspace(0, self.recipe.rollouts, min(count, self.recipe.rollouts) + 1)
        return set(points.round().astype(int).tolist())
