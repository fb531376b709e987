"""The manual's tables that describe the code. Each function is a kind that a page may name."""

import json
from collections.abc import Iterable

from fox_agents.game_agents import game_agents
from fox_envs import load_rules
from fox_envs.adapters.text_env import FoxTextEnv
from fox_envs.catalog import load_game
from fox_envs.engine.layout import Layout
from fox_envs.rule_lists import first_game, load_rule_sets
from fox_train import Recipe, load_recipe
from fox_train.learners import RECIPE_TYPES
from fox_train.reports.page import markdown_table

_SIZES = "steps", "envs", "n_steps"


def _span(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start}–{stop - 1}"


def observation(presets: str) -> str:
    layouts = {preset: load_game(preset).layout for preset in presets.split()}
    if len(layouts) == 1:
        return _fields(layouts[presets])
    spans = (
        (field.name, preset, _span(at.start, at.stop), field.meaning)
        for preset, layout in layouts.items()
        for field, at in zip(layout.fields, layout.slices.values(), strict=True)
    )
    return _side_by_side("Field", [*layouts], spans)


def _side_by_side(kind: str, columns: list[str], cells: Iterable[tuple[str, str, str, str]]) -> str:
    """From (name, column, value, meaning). A name has a row for each of its meanings."""
    names: dict[str, dict[str, dict[str, str]]] = {}
    for name, column, value, meaning in cells:
        names.setdefault(name, {}).setdefault(meaning, {})[column] = value
    return markdown_table(
        [kind, *(f"`{column}`" for column in columns), "Meaning"],
        (
            [f"`{name}`", *(values.get(column, "") for column in columns), meaning]
            for name, meanings in names.items()
            for meaning, values in meanings.items()
        ),
    )


def observed_rules(split: str) -> str:
    plain = first_game(split).layout
    return _fields(first_game(load_rule_sets(split, observe_rules=True)).layout, len(plain.fields))


def _fields(layout: Layout, first: int = 0) -> str:
    places = ((field, layout.slices[field.name]) for field in layout.fields[first:])
    return markdown_table(
        ["Index", "Field", "Meaning"],
        ([_span(at.start, at.stop), f"`{field.name}`", field.meaning] for field, at in places),
    )


def first_prompt(preset: str) -> str:
    text, _ = FoxTextEnv(preset, seat=0).reset(seed=0)
    return f"```text\n{text}\n```\n"


def actions(preset: str) -> str:
    rows, start = [], 0
    for name, size, meaning in load_game(preset).action_groups():
        if size:
            rows.append([_span(start, start + size), name, meaning])
        start += size
    return markdown_table(["Action", "Name", "Meaning"], rows)


def kinds(presets: str) -> str:
    rows = [
        [load_game(preset).title, name, meaning]
        for preset in presets.split()
        for name, meaning in game_agents(load_rules(preset)).mistakes.meanings.items()
    ]
    return markdown_table(["Game", "Kind", "Meaning"], rows)


def rules(preset: str) -> str:
    return f"```yaml\n{load_rules(preset).to_yaml()}```\n"


def recipe(algorithms: str) -> str:
    """These algorithms' own keys side by side, or with "all" those that every algorithm has."""
    if algorithms == "all":
        fields = ((key, field) for key, field in Recipe.model_fields.items() if field.description)
        rows = ([f"`{key}`", _shown(field.default), field.description] for key, field in fields)
        return markdown_table(["Key", "Default", "Meaning"], rows)
    cells = []
    for name in algorithms.split():
        games = [load_recipe(game, algorithm=name) for game in ("outfoxed", "fleeting-foxes")]
        for key, field in RECIPE_TYPES[name].model_fields.items():
            shared = Recipe.model_fields.get(key)
            differs = shared is None or any(getattr(each, key) != shared.default for each in games)
            if field.description and (key in _SIZES or differs):
                defaults = "; ".join(dict.fromkeys(_shown(getattr(each, key)) for each in games))
                cells.append((key, name, defaults, "" if shared else field.description))
    return _side_by_side("Key", algorithms.split(), cells)


def _shown(value: object) -> str:
    return json.dumps(value).replace('"', "")


TABLES = (
    observation,
    observed_rules,
    first_prompt,
    actions,
    kinds,
    rules,
    recipe,
)
