"""Afterstate TD for the race, with the known dice in its targets.

Games are played one roll at a time. The target for the position before a roll is the mean, over
every face of the die, of the value after the move that would follow. So targets carry no luck.
"""

import itertools

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fox_agents import RaceValues
from fox_agents.race_values import RaceInputs
from fox_agents.solvers.successors import chances_of, played
from fox_agents.trained import Layer, Tensors
from fox_envs import Decisions, FoxError, State
from fox_envs.arrays import Bools, Floats, Ints, Records
from fox_envs.engine.actions import many_actions
from fox_envs.engine.player import require_legal
from fox_envs.engine.records import Ending
from fox_envs.games.fleeting_foxes.records import Phase
from fox_train.training.conversion import layers_of
from fox_train.training.learners import torch_state
from fox_train.training.learners.learner import Learner, Setting
from fox_train.training.pool import Pool
from fox_train.training.recipe import ValueRecipe


class _Values(nn.Module):
    """The network of `RaceValues`. It returns logits."""

    def __init__(self, inputs: int, hidden: tuple[int, ...], players: int) -> None:
        super().__init__()
        self.first = nn.EmbeddingBag(inputs, hidden[0], mode="sum")
        nn.init.normal_(self.first.weight, std=0.05)
        linears = [nn.Linear(*sizes) for sizes in itertools.pairwise((*hidden, players))]
        self.rest = nn.Sequential(*(part for each in linears for part in (nn.ReLU(True), each)))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.rest(self.first(inputs))
        return logits


class ValueLearner(Learner[ValueRecipe]):
    def __init__(self, recipe: ValueRecipe, setting: Setting) -> None:
        super().__init__(recipe, setting)
        self._inputs = RaceInputs(self.rules)
        assert setting.rival is not None
        self._game, self._rival = self._inputs.game, setting.rival
        if not isinstance(self._rival, Pool) and self._rival.initial_memory(self.rules) is not None:
            raise FoxError(
                f"the value learner cannot foresee {self._rival.name}, which has a memory"
            )
        torch.manual_seed(setting.seed)
        self._rng = np.random.default_rng(setting.seed)
        self._device = torch_state.checked_device(recipe.device)
        self._network = _Values(self._inputs.size, recipe.net_arch, self.rules.players)
        self._network.to(self._device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), fused=True)
        self._opening = State(self.rules).record
        self._positions = self._opening.repeat(recipe.envs)

    def learn(self, done: int) -> None:
        rate = self.recipe.learning_rate * self.recipe.share_left(done)
        self._optimiser.param_groups[0]["lr"] = rate
        errors = [
            self._step(self.recipe.exploration_after(done)) for _ in range(self.recipe.n_steps)
        ]
        self.logger.record("train/error", float(np.mean(errors)))

    def agent(self) -> RaceValues:
        first = self._network.first.weight.detach().cpu().numpy().T.copy()
        layers = [Layer(first, np.zeros(len(first), np.float32)), *layers_of(self._network.rest)]
        return RaceValues(self.rules, layers)

    def state(self) -> Tensors:
        return torch_state.state_of(self._network, self._optimiser)

    def restore(self, state: Tensors) -> None:
        torch_state.restore(self._network, self._optimiser, state)

    def _step(self, exploration: float) -> float:
        """Learn from every game's position, play on by one roll, and return the mean error."""
        game, positions = self._game, self._positions
        odds = chances_of(game, positions)
        games, faces = np.nonzero(odds)
        rolled = played(game, positions.take(games), faces)

        # Each roll's options lie side by side. One that leaves no choice is its own only option.
        choices = np.flatnonzero(_awaits_a_choice(rolled))
        decisions = Decisions(game, rolled.take(choices), self._rng.random(len(choices)))
        legal = np.zeros((len(rolled), game.action_count), np.bool_)
        legal[:, 0] = True
        legal[choices] = decisions.masks
        rolls, actions = np.nonzero(legal)
        options = rolled.take(rolls)
        moves = np.flatnonzero(_awaits_a_choice(options))
        options[moves] = played(game, options.take(moves), actions[moves])
        values = self._values(options, positions["player"][games[rolls]])

        numbers = legal.cumsum().reshape(legal.shape) - 1
        each_roll = np.arange(len(rolled))
        best = numbers[each_roll, np.where(legal, values[numbers, 0], -1).argmax(axis=1)]
        theirs = best.copy()
        theirs[choices] = numbers[choices, self._rival_actions(decisions)]
        # The first output is for when the learner is the mover, and the others for when it is not.
        backed_up = values[theirs]
        backed_up[:, 0] = values[best, 0]
        starts = np.searchsorted(games, np.arange(len(positions)))
        error = self._fit(np.add.reduceat(backed_up * odds[games, faces, None], starts))

        # The learner holds a seat of its own in each game.
        luck = self._rng.random((2, len(positions)))
        roll = starts + ((odds > 0) & (odds.cumsum(axis=1) < luck[0, :, None] - 1e-9)).sum(axis=1)
        is_own = positions["player"] == np.arange(len(positions)) % self.rules.players
        any_legal = (legal[roll] + self._rng.random(legal[roll].shape)).argmax(axis=1)
        taken = np.where(is_own, best[roll], theirs[roll])
        self._go_on(options.take(np.where(luck[1] < exploration, numbers[roll, any_legal], taken)))
        return error

    def _values(self, options: Records, movers: Ints) -> Floats:
        """The win chance if the learner sits 0, 1, 2... places after each mover."""
        players = self.rules.players
        seats = (movers[:, None] + np.arange(players)) % players
        values: Floats = (options["winners"][:, None] >> seats & 1).astype(np.float32)
        going = np.flatnonzero(options["ending"] == Ending.NOT_YET.value)
        with torch.no_grad():
            outputs = self._network(self._tensor(self._inputs(options.take(going)))).sigmoid()
        places = (seats[going] - options["player"][going, None]) % players
        values[going] = np.take_along_axis(outputs.cpu().numpy(), places, axis=1)
        return values

    def _rival_actions(self, decisions: Decisions) -> Ints:
        if not len(decisions):
            return np.zeros(0, np.int64)
        actions = many_actions(self._rival.act(decisions), len(decisions))
        require_legal(self._rival, decisions, actions)
        return actions

    def _fit(self, targets: Floats) -> float:
        logits = self._network(self._tensor(self._inputs(self._positions)))
        wanted = self._tensor(targets.astype(np.float32))
        self._optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, wanted).backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        return float((logits.detach().sigmoid() - wanted).abs().mean())

    def _go_on(self, positions: Records) -> None:
        over = positions["ending"] != Ending.NOT_YET.value
        positions[over | (positions["turns"] >= self.rules.max_turns - 1)] = self._opening
        self._positions = positions

    def _tensor(self, array: Floats | Ints) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)


def _awaits_a_choice(records: Records) -> Bools:
    awaits: Bools = records["phase"] == Phase.GIVE_DIE.value
    return awaits
