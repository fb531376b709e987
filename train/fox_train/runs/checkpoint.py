"""All that a run needs to go on, in one file of data that is replaced atomically."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from fox_agents.trained.agent import TrainedAgent
from fox_agents.trained.tensors import Tensors, read_tensors, write_tensors
from fox_agents.weights import Header
from fox_envs import FoxError
from fox_envs.settings.validation import Settings, Whole
from fox_train.runs.curve import Curve


@dataclass
class Cost:
    """Of learning alone, without the evaluations."""

    seconds: float = 0.0
    #: Processor time, which leaves out any waiting for a core.
    core_seconds: float = 0.0

    @contextlib.contextmanager
    def counted(self) -> Iterator[None]:
        started, used = time.perf_counter(), time.process_time()
        yield
        self.seconds += time.perf_counter() - started
        self.core_seconds += time.process_time() - used


class _Contents(Settings):
    run: str
    rollouts: Annotated[Whole, Field(ge=0)]
    cost: Cost
    curve: Curve
    pool: list[dict[str, Any]]


@dataclass
class Checkpoint:
    #: A digest of the rules, the recipe and any trained opponents.
    run: str
    rollouts: int
    cost: Cost
    curve: Curve
    learner: Tensors
    pool: list[TrainedAgent]

    def save(self, path: Path) -> None:
        pool = [Header.of(agent).to_dict() for agent in self.pool]
        contents = _Contents(
            run=self.run, rollouts=self.rollouts, cost=self.cost, curve=self.curve, pool=pool
        )
        groups = {"learner": self.learner}
        groups |= {f"pool {number}": agent.tensors() for number, agent in enumerate(self.pool)}
        tensors = {
            f"{group}/{name}": tensor
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        write_tensors(path, contents.to_dict(), tensors)

    @classmethod
    def load(cls, path: Path) -> Self:
        def group(name: str) -> Tensors:
            named = ((key.partition("/"), tensor) for key, tensor in tensors.items())
            return {rest: tensor for (first, _, rest), tensor in named if first == name}

        try:
            header, tensors = read_tensors(path, "checkpoint")
            found = _Contents.from_mapping(header)
            headers = enumerate(map(Header.from_mapping, found.pool))
            pool = [each.agent(group(f"pool {number}")) for number, each in headers]
        except FoxError as error:
            raise FoxError(f"{path}: {error}") from None
        return cls(found.run, found.rollouts, found.cost, found.curve, group("learner"), pool)
