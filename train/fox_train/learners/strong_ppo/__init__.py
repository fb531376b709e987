"""`strong-ppo`: its recipe, and what it needs."""

from typing import Annotated, Literal

from pydantic import Field

from fox_agents.trained.move_scorer import OUTPUTS, MoveScorer, move_features
from fox_envs.rule_lists import rules_to_play
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.documents import inside
from fox_envs.settings.rules import observing
from fox_envs.settings.validation import LATER, Whole
from fox_train.learners.algorithm import BuiltIn
from fox_train.learners.footprint import FLOAT, Footprint
from fox_train.learners.maskable_ppo import BasePPORecipe, bytes_of_ppo
from fox_train.learners.recipe import RATE, Share, Widths

# Of a game with hundreds of actions, few are legal at once.
_LEGAL_MOVES = 32


class StrongPPORecipe(BasePPORecipe):
    algorithm: Literal["strong-ppo"] = "strong-ppo"
    net_arch: Widths = Field((64, 32), min_length=1, max_length=16, description="Hidden layers")
    ent_coef: Annotated[float, Field(ge=0)] = Field(
        0.1, description=f"Weight of the entropy. {RATE}"
    )
    ent_power: Annotated[float, Field(gt=0), LATER] = Field(
        1.0, description="Above 1, the entropy's weight falls sooner: as this power of what is left"
    )
    luck_share: Share = Field(0.3, description="Of the luck after a move, in its advantage")
    detach_policy: Annotated[bool, LATER] = Field(
        False, description="Only the critic's loss trains the hidden layers, which is quicker"
    )
    code_size: Annotated[Whole, Field(ge=0, le=1024), LATER] = Field(
        8, description="Numbers that stand for a fox on one track; with 0, features share nothing"
    )


class StrongPPOAlgorithm(BuiltIn[StrongPPORecipe]):
    name = "strong-ppo"
    learner = "fox_train.learners.strong_ppo.learner:StrongPPOLearner"
    agent_type = MoveScorer
    track = "features"
    needs_torch = True
    can_use_gpu = False

    @classmethod
    def as_learnt(cls, rule_sets: RuleSets) -> RuleSets:
        return rules_to_play(rule_sets, _turns_on_observe_rules(rule_sets))

    @classmethod
    def check_task(cls, rule_sets: RuleSets, recipe: StrongPPORecipe | None = None) -> None:
        turns_on = _turns_on_observe_rules(rule_sets)
        with inside("algorithm"):
            move_features(observing(rule_sets.first, True) if turns_on else rule_sets)

    @classmethod
    def memory_needed(cls, rule_sets: RuleSets, recipe: StrongPPORecipe) -> dict[str, int]:
        game, features = rule_sets.first_game, move_features(rule_sets)
        moves, ends = min(game.action_count, _LEGAL_MOVES), (features.size, OUTPUTS)
        each = Footprint(game, recipe, recipe.net_arch, features.needs_memory, ends, moves)
        scoring = recipe.envs * moves * FLOAT * sum(recipe.net_arch)
        needed = {"envs": scoring, **bytes_of_ppo(recipe, each, networks=1)}
        # The optimiser keeps square matrices for each layer.
        needed["net_arch"] += each.weight * sum(width**2 for width in recipe.net_arch)
        if (coded := features.coded()) is not None:
            codes = len(coded.shares) + coded.groups**2 * recipe.code_size
            needed["code_size"] = each.weight * recipe.code_size * codes
        return needed


def _turns_on_observe_rules(rule_sets: RuleSets) -> bool:
    """Scoring moves under a list takes that key, so it is on unless the user has set it."""
    return rule_sets.is_list and "observe_rules" not in rule_sets.first.model_fields_set
