"""From a torch module or a Stable-Baselines3 model to an agent that needs neither."""

import contextlib
import io
import json
import logging
import os
import random
import warnings
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from fox_agents import OnnxAgent, save_weights
from fox_agents.critics import checked_discount
from fox_agents.system.files import check_writable
from fox_agents.trained.agent import NotFiniteError
from fox_agents.trained.onnx_file import parts_of
from fox_agents.trained.onnx_session import (
    INITIAL_STATE_KEY,
    LOGITS,
    MASKS,
    NEXT_STATE,
    OBSERVATIONS,
    PROBABILITIES,
    Q_VALUES,
    STATE,
    VALUES,
)
from fox_agents.trained.samples import are_probabilities, sample_steps
from fox_envs import FoxError, Rules
from fox_envs.extras import require_extra
from fox_envs.rule_lists import first_game
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.validation import checked_flag, checked_path
from fox_train.evaluation.live_model import Model
from fox_train.evaluation.model_view import game_seen_by
from fox_train.training.exportable import Exportable, exportable

if TYPE_CHECKING:
    from onnx import ModelProto

# Of the largest output. A GPU may multiply in half the precision.
_CPU_TOLERANCE, _GPU_TOLERANCE = 1e-4, 1e-2

# Tracing takes seconds, so a model's graph is kept for as long as the model, to take new weights.
_graphs: "weakref.WeakKeyDictionary[Any, ModelProto]" = weakref.WeakKeyDictionary()


def to_onnx(
    model: Any,
    rules: RuleSetsLike,
    path: str | os.PathLike[str] | None = None,
    *,
    state: Any = None,
    masked: bool | None = None,
    q_values: bool = False,
    discount: float | None = None,
) -> OnnxAgent:
    """A copy of a torch module or an SB3 model that plays without torch, saved if `path` is given.

    `module(observations)` returns logits, or a tuple that starts with them. With `state`, which is
    one game's at its start, `module(observations, state)` returns `(logits, ..., next_state)`. An
    argument named `masks` gets the legal actions, as booleans. Probabilities or a `Categorical` may
    stand for the logits. `masked=False` is for a module that learnt without masks.

    A value for each game in the tuple is kept as the agent's critic. `q_values=True` is for a
    module that returns those in place of logits. `discount` is that of either: by default an SB3
    model's `gamma`, or else 1.
    """
    require_extra("onnx", "to_onnx", ["onnx", "onnxruntime", "onnxscript"])
    if path is not None:
        check_writable(checked_path("path", path))
    game = game_seen_by(model, first_game(rules)) if isinstance(model, Model) else first_game(rules)
    network = exportable(model, game, state)
    if masked is not None:
        network.masked = checked_flag("masked", masked)
    if checked_flag("q_values", q_values):
        if isinstance(model, Model):
            raise FoxError("q_values is for a torch module; an SB3 model says what it computes")
        network.scores = Q_VALUES
    if discount is not None:
        network.discount = checked_discount(network.name, discount)
    with _undisturbed(network):
        examples = _examples(network, game.rules)
        if network.scores == LOGITS and all(
            are_probabilities(scores.numpy(force=True)) for _, (scores, *_) in examples
        ):
            network.scores = PROBABILITIES
        agent = None
        kept = _graphs.get(model)
        if kept is not None and [*(each.name for each in kept.graph.output)] == _output_names(
            network
        ):
            # It fails the check if more than the weights has changed.
            with contextlib.suppress(FoxError):
                agent = _checked_agent(kept, network, game.rules, examples)
        if agent is None:
            graph = _traced(network, examples[0][0])
            agent = _checked_agent(graph, network, game.rules, examples)
            _graphs[model] = graph
    if path is not None:
        save_weights(agent, path)
    return agent


@contextlib.contextmanager
def _undisturbed(network: Exportable) -> Iterator[None]:
    """In evaluation mode and in silence, and afterwards a training loop finds all as it was."""
    modes = {module: module.training for module in network.modules()}
    pythons, numpys, logs = random.getstate(), np.random.get_state(), logging.root.manager.disable
    validates = torch.distributions.Distribution._validate_args
    gpus = [network.device] * (network.device.type == "cuda")
    try:
        network.eval()
        logging.disable()
        # These checks branch on values, which cannot be traced.
        torch.distributions.Distribution.set_default_validate_args(False)
        with (
            torch.random.fork_rng(gpus),
            torch.no_grad(),
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(logs)
        torch.distributions.Distribution.set_default_validate_args(validates)
        random.setstate(pythons)
        np.random.set_state(numpys)
        for module, mode in modes.items():
            module.training = mode


def _examples(network: Exportable, rules: Rules) -> list[tuple[list[Tensor], list[Tensor]]]:
    """The network's inputs at each step of a few games, and what the user's model makes of them."""
    examples: list[tuple[list[Tensor], list[Tensor]]] = []
    blank, steps = network.initial_state, sample_steps(rules)
    state = [] if blank is None else [torch.stack([blank] * len(steps[0][0])).to(network.device)]
    for observations, masks in steps:
        inputs = [torch.tensor(each, device=network.device) for each in (observations, masks != 0)]
        if not examples:
            network.expected(*inputs, *(each.clone() for each in state))
            network.find_values(*inputs, *state)
        outputs = network.expected(*inputs, *(each.clone() for each in state))
        scores = outputs[0][inputs[1]] if network.masked else outputs[0]
        if not all(each.isfinite().all() for each in (scores, *outputs[1:])):
            raise NotFiniteError(
                f"the outputs of {network.name} are not finite; its training may have diverged"
            )
        examples.append(([*inputs, *state], outputs))
        state = outputs[1 : 1 + len(state)]
    return examples


def _output_names(network: Exportable) -> list[str]:
    state = [NEXT_STATE] * (network.initial_state is not None)
    return [network.scores, *state, *[VALUES] * network.has_values]


def _traced(network: Exportable, inputs: list[Tensor]) -> "ModelProto":
    try:
        program = torch.onnx.export(
            network,
            tuple(inputs),
            input_names=[OBSERVATIONS, MASKS, STATE][: len(inputs)],
            output_names=_output_names(network),
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC} for _ in inputs],
            dynamo=True,
            # It would fold the weights into constants. onnxruntime does that when it loads them.
            optimize=False,
            verbose=False,
        )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:300]
        raise _cannot_export(network, cause) from error
    assert program is not None
    # Where it should give up, torch 2.8 makes a draft, which keeps only the example's branches.
    if "Draft" in str(getattr(program, "_capture_strategy", "")):
        raise _cannot_export(network, "the graph would hold for some inputs only")
    model: ModelProto = program.model_proto
    # These hold the paths and the lines of the user's source, in subgraphs too.
    for part in list(parts_of(model)):
        for field in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    model.graph.ClearField("value_info")
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model


def _cannot_export(network: Exportable, cause: str) -> FoxError:
    return FoxError(
        f"torch cannot export {network.name}: {cause}; its forward should use tensors alone, "
        "for any batch size, and not branch on their values"
    )


def _checked_agent(
    model: "ModelProto",
    network: Exportable,
    rules: Rules,
    examples: list[tuple[list[Tensor], list[Tensor]]],
) -> OnnxAgent:
    """The graph with the network's present weights, if it computes what torch does."""
    from onnx import numpy_helper

    weights = dict(network.named_parameters(remove_duplicate=False))
    buffers = dict(network.named_buffers(remove_duplicate=False))
    for stored in model.graph.initializer:
        if (tensor := weights.get(stored.name, buffers.get(stored.name))) is not None:
            stored.CopyFrom(numpy_helper.from_array(tensor.numpy(force=True), stored.name))
    model.ClearField("metadata_props")
    if network.initial_state is not None:
        blank = json.dumps(network.initial_state.tolist())
        model.metadata_props.add(key=INITIAL_STATE_KEY, value=blank)
    try:
        agent = OnnxAgent(
            rules, model.SerializeToString(), name=network.name, masked=network.masked
        )
    except FoxError as error:
        raise FoxError(f"{network.name} as ONNX: {error}") from None
    agent.discount, agent.value_scale = network.discount, network.value_scale

    tolerance = _CPU_TOLERANCE if network.device.type == "cpu" else _GPU_TOLERANCE
    for inputs, outputs in examples:
        observations, legal, *state = (each.numpy(force=True) for each in inputs)
        given = observations, legal, state[0] if state else None
        found = agent.session.run(*given)
        if network.has_values and (values := agent.session.values(*given)) is not None:
            found.append(values)
        expected = [each.numpy(force=True) for each in outputs]
        if not _agree(found, expected, agent.choices(legal), tolerance, agent.has_logits):
            raise FoxError(
                f"{network.name} gives other outputs as ONNX than in torch; they should depend "
                "on its arguments and its weights alone"
            )
    return agent


def _agree(
    found: list[Any], expected: list[Any], choices: Any, tolerance: float, are_logits: bool
) -> bool:
    """Only the differences between the logits of the actions that it may choose count."""
    if [each.shape for each in found] != [each.shape for each in expected]:
        return False
    gaps = np.ma.masked_array(found[0] - expected[0], ~choices)
    spread = gaps.max(axis=1) - gaps.min(axis=1)
    errors = [spread if are_logits else gaps, *map(np.subtract, found[1:], expected[1:])]
    sizes = [found[0][choices], *found[1:]]
    return all(
        np.isfinite(size).all() and np.abs(error).max() <= tolerance * (1 + np.abs(size).max())
        for error, size in zip(errors, sizes, strict=True)
    )
