"""The games in OpenSpiel. Importing this module registers `fox_outfoxed` and `fox_fleeting_foxes`.

Its public surface is `__all__`.
"""

import base64
import contextlib
import json
from typing import Any

import numpy as np

from fox_envs import catalog
from fox_envs.errors import FoxError
from fox_envs.extras import require_extra
from fox_envs.settings.rules import MAX_PLAYERS
from fox_envs.state import State

require_extra("openspiel", "playing in OpenSpiel", ["pyspiel"])

import pyspiel  # noqa: E402
from open_spiel.python.observation import IIGObserverForPublicInfoGame  # noqa: E402

__all__ = ["load_game", "state_of"]

# OpenSpiel copies a game through a string in which commas and brackets cannot be escaped.
_ENCODED = "base32."
_PARAMETERS: dict[str, Any] = {"rules": "", "players": 0, "solo": False}


def load_game(
    rules: catalog.RulesLike | None = None, /, *, solo: bool = False, **overrides: Any
) -> Any:
    """The `pyspiel.Game` of any rules. With `solo`, one player holds a co-operative team."""
    loaded = catalog.load_rules(rules, **overrides)
    encoded = base64.b32encode(json.dumps(loaded.to_dict()).encode()).decode().replace("=", "_")
    return pyspiel.load_game(_short_name(loaded.game), {"rules": _ENCODED + encoded, "solo": solo})


def state_of(state: Any) -> State:
    """A copy of the position behind a `pyspiel.State`, to draw or to show to one of our agents."""
    position: State = state.position
    return position.clone()


class _Game(pyspiel.Game):  # type: ignore[misc]
    name: str

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given = _PARAMETERS | (params or {})
        players = {"players": given["players"]} if given["players"] else {}
        self.fox_game = game = catalog.load_game(
            _decoded(given["rules"]), game=self.name, **players
        )
        self.solo = given["solo"]
        if self.solo and not game.cooperative:
            raise FoxError(f"{self.name} is not co-operative, so it cannot be played solo")
        info = pyspiel.GameInfo(
            num_distinct_actions=game.action_count,
            max_chance_outcomes=game.chance_outcome_count,
            num_players=1 if self.solo else game.rules.players,
            min_utility=-1.0,
            max_utility=1.0,
            max_game_length=game.rules.max_turns * game.most_moves_a_turn,
        )
        super().__init__(_game_type(self.name), info, params or {})

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own way would skip `__init__`."""
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> "_State":
        return _State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if iig_obs_type is None or (iig_obs_type.public_info and not iig_obs_type.perfect_recall):
            return _Observer(self)
        return IIGObserverForPublicInfoGame(iig_obs_type, params)


class _State(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: _Game) -> None:
        super().__init__(game)
        self._solo = game.solo
        self.position = State(game.fox_game.rules, seats_apart=not game.solo)

    def current_player(self) -> Any:
        if self.position.is_over:
            return pyspiel.PlayerId.TERMINAL
        if self.position.is_chance:
            return pyspiel.PlayerId.CHANCE
        return 0 if self._solo else self.position.player

    def is_terminal(self) -> bool:
        return self.position.is_over

    def returns(self) -> list[float]:
        return self.position.rewards()[: self.num_players()]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.position.chance_outcomes()

    def _legal_actions(self, player: int) -> list[int]:
        return self.position.legal_actions()

    def _apply_action(self, action: int) -> None:
        (self.position.force if self.position.is_chance else self.position.apply)(action)

    def _action_to_string(self, player: int, action: int) -> str:
        # OpenSpiel also asks for names in positions where the move is not due.
        with contextlib.suppress(FoxError):
            if player == pyspiel.PlayerId.CHANCE:
                return self.position.outcome_name(action)
            return self.position.action_name(action)
        return f"move {action}"

    def __str__(self) -> str:
        """OpenSpiel's algorithms tell positions apart by this, which the table alone cannot."""
        return f"{self.position}\n{self.position.key().hex()}"


class _Observer:
    def __init__(self, game: _Game) -> None:
        layout, self._solo = game.fox_game.layout, game.solo
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = {name: self.tensor[place] for name, place in layout.slices.items()}

    def set_from(self, state: _State, player: int) -> None:
        self.tensor[:] = state.position.observation(None if self._solo else player)

    def string_from(self, state: _State, player: int) -> str:
        return str(state.position)


def _decoded(rules: str) -> catalog.RulesLike | None:
    if not rules.startswith(_ENCODED):
        return rules or None
    with contextlib.suppress(ValueError, RecursionError):
        values = json.loads(base64.b32decode(rules.removeprefix(_ENCODED).replace("_", "=")))
        if isinstance(values, dict):
            return values
    raise FoxError("the encoded rules are damaged")


def _short_name(game: str) -> str:
    return f"fox_{game.replace('-', '_')}"


def _game_type(game: str) -> Any:
    kinds, is_team = pyspiel.GameType, catalog.game_type(game).cooperative
    return kinds(
        short_name=_short_name(game),
        long_name=f"fox-envs: {game}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.IDENTICAL if is_team else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=1 if is_team else 2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_PARAMETERS,
    )


for _name in catalog.game_names():
    # Pickle finds a class by its name in this module.
    _class = type(f"_{_short_name(_name)}", (_Game,), {"name": _name, "__module__": __name__})
    globals()[_class.__name__] = _class
    pyspiel.register_game(_game_type(_name), _class)
