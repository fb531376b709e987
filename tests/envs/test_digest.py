from typing import Annotated

from fox_envs import load_rules
from fox_envs.games.fleeting_foxes.rules import RaceRules
from fox_envs.settings.validation import LATER, Whole
from fox_train import load_recipe
from fox_train.learners.maskable_ppo import PPORecipe


class LaterRules(RaceRules):
    laps: Annotated[Whole, LATER] = 1


class LaterRecipe(PPORecipe):
    layers: Annotated[tuple[int, ...], LATER] = (8,)


def test_a_later_key_changes_a_digest_only_when_it_is_set():
    rules = load_rules("fleeting-foxes-mini")
    later = LaterRules.from_mapping(rules.to_dict())
    assert later.hash == later.model_copy(update={"laps": "1"}).hash == rules.hash
    assert later.model_copy(update={"laps": 2}).hash != rules.hash

    recipe = load_recipe(rules, algorithm="maskable-ppo")
    later = LaterRecipe.from_mapping(recipe.to_dict())
    assert later.model_copy(update={"layers": [8]}).digest("seed") == recipe.digest("seed")
    assert later.model_copy(update={"layers": [9]}).digest("seed") != recipe.digest("seed")
