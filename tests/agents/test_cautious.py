import numpy as np
import pytest

from fox_agents import load_agent
from fox_envs import Decisions, load_rules
from support.positions import visited

SITUATIONS = {
    "sure": load_rules("outfoxed-mini", track_length=60),
    "forced": load_rules("outfoxed-mini", track_length=60, board="Sa"),
    "free": load_rules("outfoxed-memory"),
}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_it_picks_evenly_but_accuses_only_when_sure_or_forced(situation):
    rules = SITUATIONS[situation]
    if situation == "sure":
        rules = load_rules(rules, suspects={name: [name] for name in "abcdef"}, accuse_unseen=True)
    cautious = load_agent("cautious", rules)
    states = visited(rules, cautious, games=25)
    met = set()
    for state, chances in zip(states, cautious.probabilities(Decisions.of(states)), strict=True):
        names = {action: state.action_name(action) for action in state.legal_actions()}
        possible = int(state.record["possible"][0])
        suspects = [each.name for n, each in enumerate(rules.suspects) if possible >> n & 1]
        sure = [action for action, name in names.items() if [name[7:]] == suspects]
        free = [action for action, name in names.items() if not name.startswith("accuse")]
        sure = [action for action in sure if action not in free]
        expected = sure or free or list(names)
        met.add("sure" if sure else "free" if free else "forced")
        assert np.flatnonzero(chances).tolist() == expected
        assert chances[expected] == pytest.approx(1 / len(expected))
    assert situation in met
