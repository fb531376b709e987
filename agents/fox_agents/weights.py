"""Trained agents on disk: a safetensors or ONNX file with a JSON header. Loading runs no code."""

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fox_agents.game_agents import game_agents
from fox_agents.trained.agent import TrainedAgent
from fox_agents.trained.move_scorer import MoveScorer
from fox_agents.trained.network import Activation, Network
from fox_agents.trained.onnx_agent import OnnxAgent
from fox_agents.trained.onnx_file import read_onnx, write_onnx
from fox_agents.trained.q_table import QTable
from fox_agents.trained.tensors import Tensors, read_tensors, write_tensors
from fox_envs import FoxError, load_rules
from fox_envs.catalog import RulesLike, load_game
from fox_envs.extras import MissingExtraError
from fox_envs.settings.validation import LATER, Settings, Whole, checked_path

#: The name of the weights in a run folder, unless they are ONNX: see `weights_file`.
WEIGHTS_FILE = "agent.safetensors"


class Header(Settings):
    rules: dict[str, Any]
    observation_version: Whole
    kind: str = "network"
    activation: Activation = "relu"
    memory: bool = False
    deterministic: Annotated[bool, LATER] = True
    masked: Annotated[bool, LATER] = True
    depth: Annotated[Whole, LATER] = 0
    q_values: Annotated[bool | None, LATER] = None
    discount: Annotated[float, LATER] = Field(1.0, ge=0, le=1)
    value_scale: Annotated[float | None, LATER] = Field(1.0, gt=0)
    symmetric: Annotated[bool, LATER] = False

    @classmethod
    def of(cls, agent: TrainedAgent) -> "Header":
        rules, version = agent.rules.to_dict(), load_game(agent.rules).version
        about = {"rules": rules, "observation_version": version, "kind": agent.kind}
        return cls.from_mapping(about | agent.options() | agent.critic_options())

    def agent(self, tensors: Tensors) -> TrainedAgent:
        rules, unused = load_rules(self.rules), dict(tensors)
        if self.observation_version != (version := load_game(rules).version):
            raise FoxError(
                f"made for observations of -v{self.observation_version}, "
                f"but this release has -v{version}"
            )
        known = Network, MoveScorer, OnnxAgent, QTable, game_agents(rules).values
        kinds = {each.kind: each for each in known if each}
        if self.kind not in kinds:
            raise FoxError(f"{rules.game} has no agents of kind {self.kind!r}")
        agent = kinds[self.kind].from_tensors(rules, unused, dict(self))
        agent.deterministic = self.deterministic
        agent.discount, agent.value_scale = self.discount, self.value_scale
        if unused:
            raise FoxError(f"unexpected tensor {min(unused)!r}")
        return agent


def weights_file(folder: Path, agent: TrainedAgent | None = None) -> Path:
    """Where a run folder should keep this agent, or without one, where it keeps its own."""
    if agent is not None:
        return (folder / WEIGHTS_FILE).with_suffix(agent.suffix)
    return next(iter(weights_files(folder)), folder / WEIGHTS_FILE)


def weights_files(folder: Path) -> list[Path]:
    """Those that a run folder holds."""
    usual = folder / WEIGHTS_FILE
    return [file for file in (usual, usual.with_suffix(OnnxAgent.suffix)) if file.exists()]


def save_weights(agent: TrainedAgent, path: str | os.PathLike[str]) -> None:
    """Write a trained agent as one file: safetensors, or ONNX for an `OnnxAgent`."""
    if not isinstance(agent, TrainedAgent):
        raise FoxError(f"only a trained agent has weights to save, not a {type(agent).__name__}")
    file, header = checked_path("path", path), Header.of(agent).to_dict()
    if not _is_onnx(file):
        write_tensors(file, header, agent.tensors())
    elif isinstance(agent, OnnxAgent):
        write_onnx(file, header, agent.session.content)
    else:
        raise FoxError(f"a {type(agent).__name__} is no ONNX model; name the file *{agent.suffix}")


def load_weights(path: str | os.PathLike[str], rules: RulesLike | None = None) -> TrainedAgent:
    """The agent in a weights file, an ONNX file or a run folder.

    `rules` is for an ONNX file from another exporter, which does not say what it plays.
    """
    given = checked_path("path", path)
    file = weights_file(given) if given.is_dir() else given
    try:
        if file.suffix == ".zip":
            raise FoxError(
                "SB3's zip files can run code, so they are never loaded; convert a model that you "
                "trust, loaded with its env, by fox_train.to_network and fox_agents.save_weights, "
                "or by fox_train.to_onnx"
            )
        if _is_onnx(file):
            agent = _onnx_agent(file, rules)
        else:
            header, tensors = read_tensors(file, "weights file")
            agent = Header.from_mapping(header).agent(tensors)
    except MissingExtraError:
        raise
    except FoxError as error:
        raise FoxError(f"{file}: {error}") from None
    agent.name = str(path)
    return agent


def _is_onnx(file: Path) -> bool:
    return file.suffix.lower() == OnnxAgent.suffix


def _onnx_agent(file: Path, rules: RulesLike | None) -> TrainedAgent:
    header, model = read_onnx(file)
    if header is not None:
        return Header.from_mapping(header).agent({"model": np.frombuffer(model, np.uint8)})
    if rules is None:
        raise FoxError("it does not say which rules it plays, so give them too")
    return OnnxAgent(rules, model)
