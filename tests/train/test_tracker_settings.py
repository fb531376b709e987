"""Tracked runs are seeds of one method just when their settings are equal."""

import argparse
import collections
import dataclasses
import datetime
import enum
import functools
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pydantic
import pytest
import torch
import yaml
from omegaconf import OmegaConf

from fox_envs import FoxError, load_rules
from fox_train import Tracker, scores

RACE = "fleeting-foxes-mini"


class Config:
    def __init__(self, rate):
        self.rate = rate

    def schedule(self, left):
        return self.rate * left


class Terse(Config):
    def __repr__(self):
        return "Terse"


class Slotted:
    __slots__ = ("rate",)
    __init__ = Config.__init__


@dataclasses.dataclass
class Fields:
    rate: object = dataclasses.field(repr=False)


class Model(pydantic.BaseModel):
    rate: float = pydantic.Field(repr=False)
    key: pydantic.SecretStr = pydantic.SecretStr("hunter2")


Colour = enum.Enum("Colour", "RED BLUE")
Pair = collections.namedtuple("Pair", "rate other")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with Tracker(RACE, "mine", out=tmp_path_factory.mktemp("run"), final_games=2) as run:
        run.record(0, "random")
    return run.folder


@pytest.fixture
def methods(finished, tmp_path):
    """Of one run for each of these settings. They share the games of one, which is quicker."""

    def methods(*settings):
        for seed, each in enumerate(settings):
            tracker = Tracker(RACE, "mine", out=tmp_path / str(seed), seed=seed, settings=each)
            with pytest.raises(FoxError, match="no agent was recorded"), tracker:
                pass
            for name in ("curve.json", "run.json"):
                shutil.copy(finished / name, tracker.folder)
        return {name: len(rates) for name, rates in scores(tmp_path).by_method.items()}

    return methods


HOLDERS = {
    "OmegaConf": lambda rate: OmegaConf.create({"a": {"b": [{"rate": rate}]}}),
    "an interpolation": lambda rate: OmegaConf.create({"b": rate, "a": {"rate": "${b}"}}).a,
    "an OmegaConf list": lambda rate: OmegaConf.create([[rate]]),
    "a dataclass": lambda rate: Fields(Fields(rate)),
    "a namespace": lambda rate: argparse.Namespace(inner=Config(rate)),
    "pydantic": lambda rate: Model(rate=rate),
    "an object": Config,
    "one with its own text": Terse,
    "one with slots": Slotted,
    "its method": lambda rate: Config(rate).schedule,
    "a named tuple": lambda rate: Pair(rate, Config(1)),
    "a partial": lambda rate: functools.partial(Config.schedule, left=rate),
    "a set": lambda rate: {Config(rate), Config(2), "text"},
    "an array": lambda rate: np.array([[0, rate]]),
    "a module": lambda rate: torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Dropout(rate)),
    "an optimiser": lambda rate: torch.optim.SGD(torch.nn.Linear(2, 2).parameters(), rate),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_a_setting_counts_by_its_value_at_any_depth(methods, hold):
    found = methods(*({"a": {"b": hold(rate)}} for rate in (0.1, 0.001, 0.1)))
    assert sorted(found.values()) == [1, 2]


@pytest.mark.parametrize(
    "make",
    [
        lambda seed, rate: OmegaConf.create({"run": {"seed": seed, "rate": rate}}),
        lambda seed, rate: argparse.Namespace(seed=seed, run={"rate": rate, "device": str(seed)}),
    ],
)
def test_a_whole_configuration_names_its_methods_by_what_differs(methods, make):
    found = methods(make(0, 0.1), make(1, 0.001), make(2, 0.1))
    assert found == {"mine, run.rate 0.001": 1, "mine, run.rate 0.1": 2}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"opponent": "self"}, {"opponent": "greedy"}),
        ({"a": "Big"}, {"a": "big"}),
        ({"a": "it's"}, {"a": "its"}),
        ({"a": "false"}, {"a": False}),
        ({"a": "1"}, {"a": 1}),
        ({"a": "'1'"}, {"a": "1"}),
        ({"a": "[1]"}, {"a": [1]}),
        ({"a": ["b, c"]}, {"a": ["b", "c"]}),
        ({"a": math.inf}, {"a": -math.inf}),
        ({"a": np.tanh}, {"a": math.tanh}),
        ({"a": Colour.RED}, {"a": Colour.BLUE}),
        ({"a": Config(1)}, {"a": Fields(1)}),
        ({"a": datetime.timedelta(1)}, {"a": datetime.timedelta(2)}),
        ({"a b": "c"}, {"a": "b c"}),
        ({"family": {"seed": 7}}, {"family": {"seed": 1}}),
    ],
)
def test_different_settings_are_two_methods(methods, first, second):
    assert list(methods(first, second).values()) == [1, 1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (1, 1.0),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        (OmegaConf.create({"a": [1, 2]}), {"a": (1, 2)}),
        (np.float32(0.1), 0.1),
        (torch.tensor([0.1]), [np.float64(0.1)]),
        ({0, 8}, {8, 0}),
        (Path("a/b"), "a/b"),
        ([torch.float32, torch.device("cpu"), np.dtype("int8")], ["torch.float32", "cpu", "int8"]),
        (load_rules(RACE), load_rules(RACE).model_copy()),
        (math.nan, np.float32("nan")),
        ({"seed": 0}, {"seed": 0}),
    ],
)
def test_equal_settings_are_one_method(methods, first, second):
    assert methods({"a": first}, {"a": second}) == {"mine": 2}


def test_the_file_holds_the_values_and_no_secret(methods, tmp_path):
    given = {"text": "1e-3", "number": "7", "net": OmegaConf.create({"sizes": [8]})}
    methods(given | {"model": Model(rate=0.5)})
    stored = yaml.safe_load((tmp_path / "0" / "recipe.yaml").read_bytes())["settings"]
    assert "hunter2" not in json.dumps(stored.pop("model"))
    assert stored == {"text": "1e-3", "number": "7", "net": {"sizes": [8]}}


def with_default(rate):
    def schedule(left, rate=rate):
        return left * rate

    return schedule


def holding_itself():
    config = Config(0)
    config.rate = config
    return config


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"a": {"b": lambda left: left}}, "settings.a.b is <lambda>"),
        ({"a": with_default(0.1)}, "would pass for any other"),
        ({"a": str(Config(1))}, "memory address"),
        ({"a": np.random.default_rng(0)}, "Generator, whose value cannot be seen"),
        ({"a": holding_itself()}, "holds itself"),
        ({"a": OmegaConf.create({"b": "???"})}, "settings.a cannot be read: Missing"),
        ({"a": {1: 0, "1": 1}}, "two names"),
        ("rate=1", "of type str"),
        (0, "of type int"),
    ],
)
def test_a_setting_that_cannot_be_told_from_another_is_refused(settings, words):
    with pytest.raises(FoxError, match=words):
        Tracker(RACE, "mine", settings=settings)
