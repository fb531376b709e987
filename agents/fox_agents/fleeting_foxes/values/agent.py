"""A network that values the positions of a race before a roll, as a policy."""

import functools

import numpy as np

from fox_agents.fleeting_foxes.values.inputs import RaceInputs
from fox_agents.fleeting_foxes.values.roll import backed_up, rolls_from
from fox_agents.trained.sparse_network import Reordering, chances
from fox_agents.trained.values import LearntValues
from fox_envs import Decisions, Rules, States
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.records import NONE

_POSITIONS_AT_ONCE = 1024


class RaceValues(LearntValues):
    """Gives the die to the fox after whose move the network rates the mover best.

    The network has an output for the mover and for each later player: the win chance if this agent
    holds that seat, against the opponents that it was trained with. With a `depth`, the agent
    first plays out so many more rolls of its own turn, in every way.
    """

    kind = "race-values"
    thread_safe = True
    deepest = 4
    fixed_keys = "players", "neutral_fox", "track"

    @staticmethod
    @functools.lru_cache(maxsize=32)
    def inputs_for(rules: Rules) -> RaceInputs:
        return RaceInputs(rules)

    @classmethod
    def symmetry(cls, rules: Rules) -> Reordering | None:
        return cls.inputs_for(rules).pairs_sorted() if rules.players == 2 else None

    def _values(self, decisions: Decisions) -> Floats:
        rows, actions = np.nonzero(decisions.masks)
        after = States.of_records(decisions.game, decisions.records)[rows]
        after.apply(actions)
        going = ~after.is_over
        wins = (after.records["winners"] >> after.players & 1).astype(np.float64)
        records = after[going].records
        records["turns"] = -1  # values ignore max_turns
        wins[going] = self._rated(self.inputs_for(decisions.rules), records, self.depth)[:, 0]
        values = np.full(decisions.masks.shape, np.nan)
        values[rows, actions] = wins
        return values

    def _rated(self, inputs: RaceInputs, records: Records, depth: int) -> Floats:
        """The network's outputs. Looking ahead betters the mover's alone."""
        if not depth:
            return self._outputs(inputs(records))
        outputs, is_new_turn = np.empty((len(records), inputs.outputs)), records["moved"] == 0
        outputs[is_new_turn] = self._rated(inputs, records.take(np.flatnonzero(is_new_turn)), 0)
        going = np.flatnonzero(~is_new_turn)
        for start in range(0, len(going), _POSITIONS_AT_ONCE):
            rows = going[start : start + _POSITIONS_AT_ONCE]
            rolls = rolls_from(inputs, records.take(rows))
            if depth == 1:
                rated = self._outputs(rolls.inputs)
            else:
                numbers, options = np.unique(rolls.rated, return_index=True)
                rated = self._rated(inputs, rolls.after.take(options[numbers != NONE]), depth - 1)
            outputs[rows] = backed_up(rolls, rated, np.zeros(0, np.int64))[0]
        return outputs

    def _outputs(self, inputs: Ints) -> Floats:
        return chances(self._network.logits(inputs).astype(np.float64))
