"""A run folder like ours, written by a training loop of the user's own."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from fox_agents.system.terminal import console, reporting
from fox_envs import FoxError
from fox_envs.rule_lists import rules_to_play
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.validation import checked_flag, checked_number, checked_path, lower_case
from fox_train.evaluation.entrants import Entrant, loaded, task_of
from fox_train.evaluation.summary import Evaluation, print_evaluation
from fox_train.learners.algorithm import checked_track
from fox_train.learners.recipe import TrackedRecipe
from fox_train.runs import agent_names, run_folder
from fox_train.runs.checkpoint import Cost
from fox_train.runs.curve import Curve, Point
from fox_train.runs.migrations import STORED_ALGORITHMS
from fox_train.runs.plain_settings import plain_settings
from fox_train.runs.recipe_files import check_games
from fox_train.training import require_training_extra
from fox_train.training.recorder import Recorder
from fox_train.training.storable import storable

_LONGEST_NAME = 80


class Tracker:
    """A run folder for your own loop. Leaving its `with` block plays the closing comparison.

    Runs that share `name` and `settings` are seeds of one method. `settings` is a mapping, or an
    object with fields such as a dataclass, and is stored by value. A `track` enters the run for
    the standard benchmark.
    """

    #: From the start of the block.
    folder: Path
    #: After the block: the last agent that was recorded, and then the baselines, on fresh games.
    evaluation: Evaluation

    def __init__(
        self,
        rules: RuleSetsLike,
        name: str,
        *,
        out: str | os.PathLike[str] | None = None,
        seed: int = 0,
        settings: Any = None,
        opponent: Entrant | None = None,
        partner: Entrant | Sequence[Entrant] | None = None,
        observe_rules: bool = False,
        track: str | None = None,
        curve_games: int = 10_000,
        final_games: int = 100_000,
        progress: bool = False,
    ) -> None:
        if not (isinstance(name, str) and name.strip() and len(name) <= _LONGEST_NAME):
            raise FoxError(f"a method's name is 1 to {_LONGEST_NAME} characters, not {name!r}")
        if lower_case(name) in STORED_ALGORITHMS:
            raise FoxError(f"{name!r} is one of our algorithms; give yours a name of its own")
        rule_sets = rules_to_play(rules, observe_rules)
        self._progress = checked_flag("progress", progress)
        self._facts = {} if track is None else {"track": checked_track(track), "entered": True}
        self._out = None if out is None else checked_path("out", out)
        games = {"curve_games": curve_games, "final_games": final_games}
        values = {"algorithm": name, "seed": seed, **games, "settings": plain_settings(settings)}
        # Before the opponent is loaded, which may mean a long solve.
        check_games(TrackedRecipe.from_mapping(values))
        run_folder.check_free(self._out, rule_sets)
        self._task = task_of(rule_sets, opponent, partner, progress)
        names = agent_names.stored_names(self._task, opponent, partner)
        self._recipe = TrackedRecipe.from_mapping(values | names)
        self._recorder: Recorder | None = None

    def __enter__(self) -> Self:
        if self._recorder is not None:
            raise FoxError(f"this Tracker is already writing {self.folder}; make one for each run")
        task, recipe = self._task, self._recipe
        with contextlib.ExitStack() as held:
            started = run_folder.started(self._out, task.rule_sets, recipe, **self._facts)
            self.folder = held.enter_context(started)
            recorder = Recorder(self.folder, task, recipe, Curve(0, {}))
            self._recorder = held.enter_context(recorder)
            self._held = held.pop_all()
        self._cost, self._clock = Cost(), contextlib.ExitStack()
        self._clock.enter_context(self._cost.counted())
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        """After an error the run stays unfinished, with its curve so far."""
        recorder, self._recorder = self._open(), None
        self._clock.close()
        with self._held:
            if kind is None and not recorder.curve.points:
                raise FoxError(f"no agent was recorded in {self.folder}; call record(steps, agent)")
            if kind is None:
                self.evaluation = recorder.finish(self._agent, self._cost, self._progress)
                if self._progress:
                    print_evaluation(self.evaluation, console())

    def record(self, steps: int, agent: Any) -> Point:
        """Play the curve's games, and store the agent unless it is code.

        It is any agent, a torch module or a Stable-Baselines3 model.
        """
        recorder = self._open()
        points = recorder.curve.points
        steps = checked_number("steps", steps, lowest=points[-1].steps + 1 if points else 0)
        self._clock.close()
        try:
            policy = loaded(storable(agent, self._task.rule_sets), self._task.rule_sets)
            if not points:
                with reporting(self._progress) as report:
                    recorder.find_table(report)
            point = recorder.add_point(steps, self._cost, policy)
            self._agent = policy
        finally:
            self._clock.enter_context(self._cost.counted())
        if self._progress:
            console(stderr=True).print(f"{point} after {point.seconds:.0f} s")
        return point

    def log(self, steps: int, figures: Mapping[str, Any]) -> None:
        """Write numbers for TensorBoard."""
        self._open().log(checked_number("steps", steps, lowest=0), figures)

    def callback(self, every: int = 100_000) -> Any:
        """For `model.learn`. It records at the start, about every so many steps, and at the end."""
        require_training_extra()
        from fox_train.training.sb3_callback import Tracking

        return Tracking(self, checked_number("every", every, lowest=1))

    @property
    def steps(self) -> int | None:
        """Of the latest record."""
        points = self._open().curve.points
        return points[-1].steps if points else None

    def _open(self) -> Recorder:
        if self._recorder is None:
            raise FoxError("use a Tracker inside its block: with Tracker(...) as run")
        return self._recorder
