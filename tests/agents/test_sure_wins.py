"""Outfoxed!'s agents and advice accuse as soon as that is a sure win."""

import numpy as np
import pytest

from fox_agents import load_agent
from fox_envs import Decisions, load_rules
from support.positions import visited


@pytest.mark.parametrize(
    ("preset", "agent"),
    [
        ("outfoxed-expert", "champion"),
        ("outfoxed-hard", "champion"),
        ("outfoxed", "champion"),
        ("outfoxed", "planner"),
        ("outfoxed-known-deck", "planner"),
        ("outfoxed-mini", "optimal"),
        ("outfoxed", "mcts"),
    ],
)
def test_a_known_thief_is_named_at_once(preset, agent):
    rules = load_rules(preset)
    detective = load_agent("detective", rules)
    states = visited(rules, detective, games=20)
    sure = Decisions.of(
        [
            state
            for state in states
            if np.bitwise_count(state.record["possible"]) == 1
            and state.action_name(detective.act(Decisions.of([state]))[0]).startswith("accuse")
        ],
        seed=0,
    )
    assert len(sure) >= 3
    assert load_agent(agent, rules).act(sure).tolist() == detective.act(sure).tolist()
