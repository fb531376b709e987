"""JSON Schemas of the files that people write, for editors to complete and check them."""

from collections.abc import Callable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from fox_envs import Rules
from fox_envs.catalog import LIST_KEY, game_names, game_type
from fox_envs.settings.validation import Settings
from fox_train.learners import RECIPE_TYPES
from fox_train.runs.migrations import UNNAMED_ALGORITHM
from fox_train.sweeps.plan import SweepFile

Schema = dict[str, Any]

_LIMITS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum"}
_NUMBER_AS_TEXT = r"^[+-]?[0-9_.]+([eE][+-]?[0-9]+)?$"


class _Generator(GenerateJsonSchema):
    """An editor's YAML reads `1_000_000`, and perhaps `1e6`, as text."""

    def int_schema(self, schema: Any) -> Schema:
        return super().int_schema(schema) | _or_text("integer")

    def float_schema(self, schema: Any) -> Schema:
        return super().float_schema(schema) | _or_text("number")

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or_text(kind: str) -> Schema:
    return {"type": [kind, "string"], "pattern": _NUMBER_AS_TEXT}


def _tidied(schema: Any) -> Any:
    """Pydantic keeps its own names for the limits of a value that has a validator."""
    if isinstance(schema, dict):
        return {_LIMITS.get(key, key): _tidied(value) for key, value in schema.items()}
    return schema


def _keys(settings: type[Settings]) -> Schema:
    found = settings.model_json_schema(schema_generator=_Generator)["properties"]
    # Defaults depend on the game and the preset, and `fox rules` prints them.
    keys = {name: _tidied(key) for name, key in found.items()}
    if "partner" in keys:
        keys["partner"]["type"] = ["array", "string"]
    return {name: {k: v for k, v in key.items() if k != "default"} for name, key in keys.items()}


def _only(keys: Schema) -> Schema:
    return {"type": "object", "properties": keys | {"$schema": {}}, "additionalProperties": False}


def _by(key: str, kinds: dict[str, type[Settings]], default: str | None = None) -> Schema:
    """The value of one key decides which others there are."""
    return {
        "type": "object",
        "properties": {key: {"enum": list(kinds)}},
        "required": [] if default else [key],
        "allOf": [
            {
                "if": {"properties": {key: {"const": name}}, "required": [key] * (name != default)},
                "then": _only(_keys(settings)),
            }
            for name, settings in kinds.items()
        ],
    }


def _rules() -> Schema:
    """With `rule_sets`, the other keys are for all of those, so the game may be left to them."""
    one = _by("game", {name: game_type(name).rules_type for name in game_names()})
    many = {
        "description": "Many rule sets: a split such as race-tracks:test, or presets and mappings",
        "type": ["string", "array"],
        "items": {"type": ["string", "object"]},
    }
    for case in one["allOf"]:
        case["then"]["properties"][LIST_KEY] = many
    del one["required"]
    return one | {"if": {"required": [LIST_KEY]}, "else": {"required": ["game"]}}


def _recipe() -> Schema:
    return _by("algorithm", dict(RECIPE_TYPES), UNNAMED_ALGORITHM)


def _sweep() -> Schema:
    keys = _keys(SweepFile)
    any_recipe = {name: key for each in RECIPE_TYPES.values() for name, key in _keys(each).items()}
    any_recipe["algorithm"] = {"enum": list(RECIPE_TYPES)}
    del any_recipe["seed"]
    any_recipe["observe_rules"] = _keys(Rules)["observe_rules"]
    rule_keys = (_keys(game_type(game).rules_type).items() for game in game_names())
    may_vary = {name: key for each in rule_keys for name, key in each} | any_recipe
    del may_vary["game"]
    rules = [{"type": "string"}, {"$ref": "#/definitions/rules"}]
    many = {"type": "array", "items": {"anyOf": rules}}
    shapes: dict[str, Schema] = {
        "rules": {"anyOf": [*rules, {"type": "array", "items": {"anyOf": [*rules, many]}}]},
        "seeds": {"anyOf": [_or_text("integer"), {"type": "array", "items": _or_text("integer")}]},
        "recipe": _only(any_recipe),
        "grid": _only({name: {"type": "array", "items": key} for name, key in may_vary.items()}),
    }
    keys |= {name: {"description": keys[name]["description"], **shapes[name]} for name in shapes}
    return _only(keys) | {"required": ["rules"], "definitions": {"rules": _rules()}}


KINDS: dict[str, Callable[[], Schema]] = {"rules": _rules, "recipe": _recipe, "sweep": _sweep}


def schema(kind: str) -> Schema:
    draft = "http://json-schema.org/draft-07/schema#"
    return {"$schema": draft, "title": f"fox-envs {kind}, format 1", **KINDS[kind]()}
