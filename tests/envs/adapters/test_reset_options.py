"""Every environment names the options that it does not know."""

import warnings

import numpy as np
import pytest

from support.adapters import every_kind, make_vector


@every_kind
@pytest.mark.parametrize("options", [{"rule": "outfoxed-mini"}, {"options": 1, "rule": 2}])
def test_an_unknown_option_is_named_once_and_changes_nothing(kind, options):
    table, twin = kind("outfoxed"), kind("outfoxed")
    with pytest.warns(UserWarning, match=r"ignores the options \['rule'\]") as caught:
        table.env.reset(seed=0, options=options)
    assert [warning.filename for warning in caught] == [__file__]
    twin.reset(seed=0)
    assert table.state().save() == twin.state().save()


@every_kind
@pytest.mark.parametrize("options", [None, {}, {"options": 1}, {"minari_autoseed": False}])
def test_the_options_of_other_libraries_pass(kind, options):
    table = kind("outfoxed")
    with warnings.catch_warnings(action="error"):
        table.env.reset(seed=0, options=options)
    assert not table.state().is_over


def test_a_misspelt_reset_mask_is_named():
    envs, chosen = make_vector("outfoxed", 2), np.array([True, False])
    with pytest.warns(UserWarning, match="reset_masks"):
        envs.reset(options={"reset_masks": chosen})
    with warnings.catch_warnings(action="error"):
        envs.reset(options={"reset_mask": chosen})
