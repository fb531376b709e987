"""Any network as a policy, from its ONNX model."""

from typing import Any, Self

import numpy as np

from fox_agents.trained.agent import NotFiniteError, TrainedAgent
from fox_agents.trained.onnx_session import Q_VALUES, Session
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import Decisions, FoxError, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import AnyRulesLike


class OnnxAgent(TrainedAgent):
    """A network of any design, perhaps recurrent. `model` is the bytes of an ONNX file.

    It takes its likeliest legal action, or draws one if `deterministic` is false. `act` moves a
    recurrent state on, and `probabilities` leaves it alone.
    """

    kind = "onnx"
    suffix = ".onnx"

    def __init__(
        self, rules: AnyRulesLike, model: bytes, *, name: str = "onnx", deterministic: bool = True
    ) -> None:
        if not isinstance(model, bytes):
            raise FoxError(
                f"expected the bytes of an ONNX model, not a {type(model).__name__}; "
                "load_weights opens a file, and fox_train.to_onnx converts a torch module"
            )
        game = first_game(rules)
        self.rules = game.rules
        self.session = Session(model, game.layout.size, game.action_count)
        self.name = name
        self.deterministic = deterministic

    @property
    def has_logits(self) -> bool:
        """As against Q-values, which rank the actions but are no chances."""
        return self.session.scores != Q_VALUES

    def act(self, decisions: Decisions) -> Ints:
        logits, *state = self._outputs(decisions)
        actions: Ints = logits.argmax(axis=1) if self.deterministic else super().act(decisions)
        if state and decisions.memory is not None:
            decisions.memory[:] = state[0]
        return actions

    def probabilities(self, decisions: Decisions) -> Floats:
        logits = self.logits(decisions).astype(np.float64)
        if self.deterministic:
            return self.certainly(logits.argmax(axis=1), decisions)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def logits(self, decisions: Decisions) -> Floats:
        """With −inf for each illegal action."""
        return self._outputs(decisions)[0]

    def initial_memory(self, rules: Rules) -> Floats | None:
        state = self.session.initial_state
        return None if state is None else state.copy()

    def tensors(self) -> Tensors:
        return {"model": np.frombuffer(self.session.content, np.uint8)}

    def options(self) -> dict[str, Any]:
        return {} if self.deterministic else {"deterministic": False}

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        model = take_tensor(tensors, "model", np.uint8).tobytes()
        return cls(rules, model, deterministic=options["deterministic"])

    def _outputs(self, decisions: Decisions) -> list[Floats]:
        legal = decisions.masks != 0
        try:
            logits, *state = self.session.run(
                decisions.observations_for(self.rules), decisions.masks, decisions.memory
            )
        except FoxError as error:
            raise FoxError(f"{self.name}: {error}") from None
        # A model that applies the masks itself may give anything for an illegal action.
        if not all(np.isfinite(each).all() for each in (logits[legal], *state)):
            raise NotFiniteError(
                f"{self.name}: its outputs are not finite; its training may have diverged"
            )
        return [np.where(legal, logits, -np.inf), *state]
