"""Trained agents on disk: one safetensors file, with JSON in its header. Loading runs no code."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import model_serializer

from fox_agents.kits import kit_for
from fox_agents.trained.agent import TrainedAgent
from fox_agents.trained.network import Activation, Network
from fox_agents.trained.q_table import QTable
from fox_agents.trained.tensors import Tensors, read_tensors, write_tensors
from fox_envs import FoxError, load_rules
from fox_envs.catalog import load_game
from fox_envs.settings.validation import Settings, Whole

#: The name of the weights in a run folder.
WEIGHTS_FILE = "agent.safetensors"


class Header(Settings):
    rules: dict[str, Any]
    observation_version: Whole
    kind: str = "network"
    activation: Activation = "relu"
    memory: bool = False
    deterministic: bool = True

    @model_serializer(mode="wrap")
    def _as_first_released(self, dump: Callable[["Header"], dict[str, Any]]) -> dict[str, Any]:
        """So that the first release can still read all that it could play."""
        return {k: v for k, v in dump(self).items() if (k, v) != ("deterministic", True)}

    @classmethod
    def of(cls, agent: TrainedAgent) -> "Header":
        rules, version = agent.rules.to_dict(), load_game(agent.rules).version
        return cls.from_mapping(
            {"rules": rules, "observation_version": version, "kind": agent.kind, **agent.options()}
        )

    def agent(self, tensors: Tensors) -> TrainedAgent:
        rules, unused = load_rules(self.rules), dict(tensors)
        if self.observation_version != (version := load_game(rules).version):
            raise FoxError(
                f"made for observations of -v{self.observation_version}, "
                f"but this release has -v{version}"
            )
        kinds = {each.kind: each for each in (Network, QTable, kit_for(rules).values) if each}
        if self.kind not in kinds:
            raise FoxError(f"{rules.game} has no agents of kind {self.kind!r}")
        agent = kinds[self.kind].from_tensors(rules, unused, dict(self))
        if unused:
            raise FoxError(f"unexpected tensor {min(unused)!r}")
        return agent


def save_weights(agent: TrainedAgent, path: str | os.PathLike[str]) -> None:
    if not isinstance(agent, TrainedAgent):
        raise FoxError(f"only a trained agent has weights to save, not a {type(agent).__name__}")
    write_tensors(Path(path), Header.of(agent).to_dict(), agent.tensors())


def load_weights(path: str | os.PathLike[str]) -> TrainedAgent:
    """The agent in a weights file or a run folder."""
    file = Path(path) / WEIGHTS_FILE if Path(path).is_dir() else Path(path)
    try:
        if file.suffix == ".zip":
            raise FoxError(
                "SB3's zip files can run code, so they are never loaded; convert a model that you "
                "trust with fox_train.to_network and fox_agents.save_weights"
            )
        header, tensors = read_tensors(file, "weights file")
        agent = Header.from_mapping(header).agent(tensors)
    except FoxError as error:
        raise FoxError(f"{file}: {error}") from None
    agent.name = str(path)
    return agent
