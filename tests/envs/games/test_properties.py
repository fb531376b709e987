"""The conformance checks on random rule sets. `test_bounds_checks.py` runs these again."""

import pytest
from hypothesis import example, given

from support.conformance import CHECKS
from support.strategies import LARGEST_RULES, any_rules, seeded, seeds


@pytest.mark.parametrize("check", CHECKS)
def test_on_any_rules(check):
    def test(rules, seed):
        check(rules, seed)

    for rules in LARGEST_RULES:
        test = example(rules, 1)(test)
    seeded(CHECKS[check])(given(any_rules(), seeds)(test))()
