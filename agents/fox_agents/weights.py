"""Networks on disk: one safetensors file, with JSON in its header. Loading runs no code."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from fox_agents.files import write_atomically
from fox_agents.network import Activation, Layer, Network
from fox_envs import FoxError, load_rules
from fox_envs.arrays import Floats
from fox_envs.catalog import load_game
from fox_envs.validation import Settings, Whole

#: The name of the weights in a run folder.
WEIGHTS_FILE = "agent.safetensors"
_HEADER_KEY = "fox-envs"


class _Header(Settings):
    rules: dict[str, Any]
    observation_version: Whole
    activation: Activation


def save_weights(network: Network, path: str | os.PathLike[str]) -> None:
    header = _Header(
        rules=network.rules.to_dict(),
        observation_version=load_game(network.rules).version,
        activation=network.activation,
    )
    tensors = {
        f"{role}.{number}.{part}": np.ascontiguousarray(values, np.float32)
        for role, layers in (("policy", network.policy_layers), ("value", network.value_layers))
        for number, layer in enumerate(layers)
        for part, values in layer._asdict().items()
    }
    metadata = {_HEADER_KEY: header.model_dump_json()}
    write_atomically(Path(path), safetensors.numpy.save(tensors, metadata))


def load_weights(path: str | os.PathLike[str]) -> Network:
    """The network in a weights file or a run folder."""
    file = Path(path) / WEIGHTS_FILE if Path(path).is_dir() else Path(path)
    try:
        header, tensors = _read(file)
        rules = load_rules(header.rules)
        if header.observation_version != (version := load_game(rules).version):
            raise FoxError(
                f"made for observations of -v{header.observation_version}, "
                f"but this release has -v{version}"
            )
        policy, value = _layers(tensors, "policy"), _layers(tensors, "value")
        if tensors:
            raise FoxError(f"unexpected tensor {min(tensors)!r}")
        return Network(rules, policy, value, header.activation, name=str(path))
    except FoxError as error:
        raise FoxError(f"{file}: {error}") from None


def _read(file: Path) -> tuple[_Header, dict[str, Floats]]:
    if file.suffix == ".zip":
        raise FoxError(
            "SB3's zip files can run code, so they are never loaded; "
            "convert a model that you trust with fox_train.to_network and fox_agents.save_weights"
        )
    if not file.is_file():
        raise FoxError("no such file")
    try:
        with safetensors.safe_open(file, framework="numpy") as opened:
            header = json.loads((opened.metadata() or {})[_HEADER_KEY])
            names = opened.keys()
            if any(opened.get_slice(name).get_dtype() != "F32" for name in names):
                raise FoxError("all tensors should be float32")
            tensors = {name: opened.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, OSError, KeyError, json.JSONDecodeError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise FoxError("not a fox-envs weights file, or a damaged one")
    return _Header.from_mapping(header), tensors


def _layers(tensors: dict[str, Floats], role: str) -> list[Layer]:
    """Take one network's layers out of `tensors`."""
    layers: list[Layer] = []
    while (names := [f"{role}.{len(layers)}.{part}" for part in Layer._fields])[0] in tensors:
        if names[1] not in tensors:
            raise FoxError(f"the tensor {names[1]!r} is missing")
        layers.append(Layer(*map(tensors.pop, names)))
    return layers
