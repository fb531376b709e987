"""An ONNX model in onnxruntime, held to the inputs and outputs that docs/onnx.md describes."""

import json
import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fox_agents.trained.onnx_file import parsed, without_header, without_output
from fox_envs import FoxError
from fox_envs.arrays import Floats, Masks, Observations

OBSERVATIONS, MASKS, STATE = "observations", "masks", "state"
LOGITS, PROBABILITIES, Q_VALUES, NEXT_STATE = "logits", "probabilities", "q_values", "next_state"
VALUES = "values"
INITIAL_STATE_KEY = "fox-envs-initial-state"

_FLOAT32 = {"tensor(float)": np.float32}
_MASK_TYPES = _FLOAT32 | {
    f"tensor({name})": np.dtype(name).type for name in ("bool", "int8", "uint8", "int32", "int64")
}


class Session:
    """It never changes, so copies share one, and a pickle holds the model alone."""

    def __init__(self, content: bytes, observation_size: int, action_count: int) -> None:
        model = parsed(content)
        self.content = without_header(model)
        self._sizes = observation_size, action_count
        self._runtime = _started(self.content)
        inputs = {each.name: each for each in self._runtime.get_inputs()}
        outputs = {each.name: each for each in self._runtime.get_outputs()}

        others = [name for name in inputs if name not in (MASKS, STATE)]
        if len(others) != 1:
            raise FoxError(
                f"its inputs are {list(inputs)}; it should take the observations, and may take "
                f"{MASKS!r} and {STATE!r}"
            )
        (self._observations,) = others
        _check(inputs[self._observations], _FLOAT32, [observation_size])
        self._mask_type = None
        if MASKS in inputs:
            self._mask_type = _check(inputs[MASKS], _MASK_TYPES, [action_count])

        #: The name of the output that ranks the actions.
        self.scores = next(name for name in (LOGITS, Q_VALUES, *outputs) if name in outputs)
        _check(outputs[self.scores], _FLOAT32, [action_count])
        #: The name of the output that holds its values, with a row's shape, if it has one.
        self.critic = _critic_among(outputs, self.scores, action_count)
        if (STATE in inputs) != (NEXT_STATE in outputs):
            raise FoxError(f"the input {STATE!r} and the output {NEXT_STATE!r} need each other")
        self.initial_state: Floats | None = None
        if STATE in inputs:
            metadata = {entry.key: entry.value for entry in model.metadata_props}
            self.initial_state = _initial_state(inputs[STATE], metadata.get(INITIAL_STATE_KEY))
            _check(outputs[NEXT_STATE], _FLOAT32, list(self.initial_state.shape))

        self._playing = self._runtime
        if self.critic is not None and self.critic[0] != self.scores:
            self._playing = _started(without_output(model, self.critic[0]))
        self._is_one_at_a_time = any(each.shape[:1] == [1] for each in inputs.values())
        # What a model declares need not be what it computes.
        for rows in (1, 3):
            masks = np.ones((rows, action_count), np.int8)
            self.run(np.zeros((rows, observation_size), np.float32), masks, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.content, *self._sizes)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def run(self, observations: Observations, masks: Masks, state: Floats | None) -> list[Floats]:
        """The scores, and the next state if it has one. Without `state`, games have just begun."""
        shapes: dict[str, tuple[int, ...]] = {self.scores: masks.shape[1:]}
        if self.initial_state is not None:
            shapes[NEXT_STATE] = self.initial_state.shape
        return self._run(observations, masks, state, shapes)

    def values(
        self, observations: Observations, masks: Masks, state: Floats | None
    ) -> Floats | None:
        """By [row], or its Q-values by [row, action]. None if it has neither."""
        if self.critic is None:
            return None
        name, shape = self.critic
        (values,) = self._run(observations, masks, state, {name: shape})
        return values if name == Q_VALUES else values.reshape(len(masks))

    def _run(
        self,
        observations: Observations,
        masks: Masks,
        state: Floats | None,
        shapes: dict[str, tuple[int, ...]],
    ) -> list[Floats]:
        feed: dict[str, NDArray[Any]] = {self._observations: observations}
        if self._mask_type is not None:
            feed[MASKS] = masks.astype(self._mask_type)
        if (blank := self.initial_state) is not None:
            given = blank if state is None else np.asarray(state, np.float32)
            feed[STATE] = np.broadcast_to(given, (len(masks), *blank.shape)).copy()
        if not len(masks):
            return [np.empty((0, *shape), np.float32) for shape in shapes.values()]
        if not self._is_one_at_a_time:
            return self._outputs(feed, shapes)
        rows = [
            self._outputs({name: values[row, None] for name, values in feed.items()}, shapes)
            for row in range(len(masks))
        ]
        return [np.concatenate(parts) for parts in zip(*rows, strict=True)]

    def _outputs(
        self, feed: dict[str, NDArray[Any]], shapes: dict[str, tuple[int, ...]]
    ) -> list[Floats]:
        rows = len(feed[self._observations])
        runtime = self._playing if self.scores in shapes else self._runtime
        try:
            outputs: list[Floats] = runtime.run(list(shapes), feed)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise FoxError(f"it fails on a batch of {rows}: {_one_line(error)}") from None
        for (name, shape), output in zip(shapes.items(), outputs, strict=True):
            if output.shape != (rows, *shape):
                raise FoxError(
                    f"for a batch of {rows}, {name!r} has shape {list(output.shape)}, "
                    f"and should have {[rows, *shape]}"
                )
        return outputs


def _started(content: bytes) -> Any:
    # Otherwise it reports its use over the network. It reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Its errors are raised, and need not be printed too.
    options.log_severity_level = 4
    # It has a second format, which `parsed` has not looked through.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        return onnxruntime.InferenceSession(
            content, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:
        raise FoxError(f"onnxruntime cannot load it: {_one_line(error)}") from None


def _check(port: Any, types: dict[str, Any], shape: list[int]) -> Any:
    """The NumPy type of an input or output. A size that it leaves open is checked when it runs."""
    if port.type not in types:
        raise FoxError(f"{port.name!r} is a {port.type}, and should be a {' or '.join(types)}")
    if port.shape:
        batch, *sizes = port.shape
        if len(sizes) != len(shape) or any(
            isinstance(size, int) and size != wanted
            for size, wanted in zip(sizes, shape, strict=True)
        ):
            raise FoxError(
                f"{port.name!r} has shape {port.shape}, where these rules need {['batch', *shape]}"
            )
        if isinstance(batch, int) and batch != 1:
            raise FoxError(
                f"{port.name!r} has a fixed batch size of {batch}; export it with a dynamic one"
            )
    return types[port.type]


def _critic_among(
    outputs: dict[str, Any], scores: str, action_count: int
) -> tuple[str, tuple[int, ...]] | None:
    """An output that is declared otherwise, such as a value for each seat, is not one."""
    if scores == Q_VALUES:
        return Q_VALUES, (action_count,)
    for name, shape in (VALUES, ()), (VALUES, (1,)), (Q_VALUES, (action_count,)):
        port = outputs.get(name)
        if port and port.type in _FLOAT32 and port.shape and tuple(port.shape[1:]) == shape:
            return name, shape
    return None


def _initial_state(port: Any, written: str | None) -> Floats:
    shape = port.shape[1:]
    if not shape or not all(isinstance(size, int) for size in shape):
        raise FoxError(f"{STATE!r} has shape {port.shape}; it needs fixed sizes after the batch")
    _check(port, _FLOAT32, shape)
    try:
        state = np.zeros(shape) if written is None else np.array(json.loads(written), np.float64)
    except (TypeError, ValueError, OverflowError, RecursionError, MemoryError):
        state = np.array(np.nan)
    if list(state.shape) != shape or not (np.abs(state) <= np.finfo(np.float32).max).all():
        raise FoxError(f"its initial state should be finite numbers of shape {shape}")
    return state.astype(np.float32)


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:400]
