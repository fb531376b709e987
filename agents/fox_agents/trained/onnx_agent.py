"""Any network as a policy, from its ONNX model."""

import functools
from typing import Any, Self

import numpy as np

from fox_agents.trained.agent import NotFiniteError
from fox_agents.trained.logit_agent import LogitAgent
from fox_agents.trained.onnx_session import Q_VALUES, Session
from fox_agents.trained.samples import are_probabilities, sample_steps
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import RuleSetsLike


class OnnxAgent(LogitAgent):
    """A network of any design, perhaps recurrent. `model` is the bytes of an ONNX file.

    `act` moves a recurrent state on, and `probabilities` leaves it alone. `discount` is that of its
    output `values` or `q_values`.
    """

    kind = "onnx"
    suffix = ".onnx"
    thread_safe = True

    def __init__(
        self,
        rules: RuleSetsLike,
        model: bytes,
        *,
        name: str = "onnx",
        deterministic: bool = True,
        masked: bool = True,
        discount: float = 1.0,
    ) -> None:
        super().__init__(name, deterministic, masked, discount)
        if not isinstance(model, bytes):
            raise FoxError(
                f"expected the bytes of an ONNX model, not a {type(model).__name__}; "
                "load_weights opens a file, and fox_train.to_onnx converts a torch module"
            )
        game = first_game(rules)
        self.rules = game.rules
        self.session = Session(model, game.layout.size, game.action_count)
        self.has_logits = self.session.scores != Q_VALUES

    def act(self, decisions: Decisions) -> Ints:
        scores, *state = self._outputs(decisions)
        if self.deterministic:
            actions = self._likeliest(scores, decisions)
        else:
            actions = super().act(decisions)
        if state and decisions.memory is not None:
            decisions.memory[:] = state[0]
        return actions

    def best_actions(self, decisions: Decisions) -> Ints:
        # Logits and probabilities rank the actions alike, so it need not find out which these are.
        return self._likeliest(self._outputs(decisions)[0], decisions)

    def logits(self, decisions: Decisions) -> Floats:
        """With −inf outside its `choices`. Of a model that gives probabilities, their logs."""
        scores = self._outputs(decisions)[0]
        if not self._gives_probabilities:
            return scores
        # The probabilities of all its choices may have been rounded to 0.
        logits = np.log(scores.clip(np.finfo(np.float32).smallest_subnormal))
        return np.where(self.choices(decisions.masks), logits, -np.inf)

    def initial_memory(self, rules: Rules) -> Floats | None:
        state = self.session.initial_state
        return None if state is None else state.copy()

    def tensors(self) -> Tensors:
        return {"model": np.frombuffer(self.session.content, np.uint8)}

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        model = take_tensor(tensors, "model", np.uint8).tobytes()
        return cls(rules, model, masked=options["masked"])

    def _logits_of_choices(self, decisions: Decisions) -> Floats:
        return self.logits(decisions)

    def _own_values(self, decisions: Decisions) -> Floats | None:
        observations = decisions.observations_for(self.rules)
        try:
            return self.session.values(observations, decisions.masks, decisions.memory)
        except FoxError as error:
            raise FoxError(f"{self.name}: {error}") from None

    @functools.cached_property
    def _gives_probabilities(self) -> bool:
        """Exporters name outputs freely, so their values tell. It may apply masks afterwards."""
        return self.has_logits and all(
            are_probabilities(self.session.run(observations, masks, None)[0])
            or are_probabilities(self.session.run(observations, np.ones_like(masks), None)[0])
            for observations, masks in sample_steps(self.rules)
        )

    def _outputs(self, decisions: Decisions) -> list[Floats]:
        choices = self.choices(decisions.masks)
        try:
            logits, *state = self.session.run(
                decisions.observations_for(self.rules), decisions.masks, decisions.memory
            )
        except FoxError as error:
            raise FoxError(f"{self.name}: {error}") from None
        # A model that applies the masks itself may give anything for an illegal action.
        if not all(np.isfinite(each).all() for each in (logits[choices], *state)):
            raise NotFiniteError(
                f"{self.name}: its outputs are not finite; its training may have diverged"
            )
        return [np.where(choices, logits, -np.inf), *state]
