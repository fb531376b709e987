"""The libraries' own checkers, on every preset and player count."""

import pytest

from fox_envs import load_rules, preset_names
from support.official_checkers import every_checker


def every_table():
    for preset in preset_names():
        for players in (2, 3, 4):
            yield pytest.param(load_rules(preset, players=players), id=f"{preset}-{players}")
        if load_rules(preset).game == "fleeting-foxes":
            rules = load_rules(preset, players=3, neutral_fox=True)
            yield pytest.param(rules, id=f"{preset}-3-neutral")


@every_checker
@pytest.mark.parametrize("rules", list(every_table()))
def test_official_checker(checker, rules):
    checker(rules)
