"""A `Tracker` as a Stable-Baselines3 callback."""

import numbers
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback


class Tracking(BaseCallback):
    def __init__(self, tracker: Any, every: int) -> None:
        super().__init__()
        self._tracker, self._every = tracker, every
        #: A later call of `learn` may count from 0 again.
        self._earlier = 0

    def _on_training_start(self) -> None:
        self._earlier = max((self._tracker.steps or 0) - self.model.num_timesteps, 0)
        # MaskablePPO keeps no note of this argument of `learn`. As an attribute it is saved too.
        if "use_masking" in self.locals:
            vars(self.model)["use_masking"] = bool(self.locals["use_masking"])

    def _on_rollout_start(self) -> None:
        """The model has learnt from every step so far only between rollouts."""
        steps, last = self._earlier + self.model.num_timesteps, self._tracker.steps
        if last is None or steps // self._every > last // self._every:
            self._record()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        if self._earlier + self.model.num_timesteps != self._tracker.steps:
            self._record()

    def _record(self) -> None:
        steps, figures = self._earlier + self.model.num_timesteps, self.logger.name_to_value.items()
        self._tracker.log(steps, {key: at for key, at in figures if isinstance(at, numbers.Real)})
        self._tracker.record(steps, self.model)
