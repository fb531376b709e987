import json

import numpy as np
import pytest
import safetensors.numpy

from fox_agents import Network, load_agent, load_weights, save_weights
from fox_envs import Decisions, FoxError, load_rules
from support.networks import random_network
from support.positions import visited

RULES = "fleeting-foxes-mini"


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "agent.safetensors"
    save_weights(random_network(RULES), path)
    return path


def rewrite(path, header=(), **tensors):
    with safetensors.safe_open(path, "numpy") as file:
        old_header = json.loads(file.metadata()["fox-envs"])
    changed = safetensors.numpy.load_file(path) | tensors
    kept = {name: tensor for name, tensor in changed.items() if tensor is not None}
    safetensors.numpy.save_file(kept, path, {"fox-envs": json.dumps(old_header | dict(header))})


def test_saved_weights_play_as_before_from_the_file_or_its_folder(saved):
    original = random_network(RULES)
    decisions = Decisions.of(visited(RULES, original, games=10))
    for place in (saved, saved.parent, str(saved)):
        loaded = load_agent(place, RULES)
        assert loaded.rules == load_rules(RULES)
        assert np.array_equal(loaded.act(decisions), original.act(decisions))
        assert np.array_equal(
            loaded.values(decisions.observations), original.values(decisions.observations)
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": {"version": 2}}, "upgrade fox-envs"),
        ({"header": {"observation_version": 7}}, "-v7"),
        ({"header": {"activation": "eval"}}, "activation"),
        ({"header": {"rules": {"game": "chess"}}}, "unknown game"),
        ({"policy.0.weight": np.zeros((8, 3), np.float32)}, "policy layer 0 has shape"),
        ({"policy.0.bias": np.full(8, np.nan, np.float32)}, "not finite"),
        ({"policy.0.bias": np.zeros(8, np.int64)}, "float32"),
        ({"value.1.bias": None}, "missing"),
        ({"policy.1.weight": None, "policy.1.bias": None}, "4 outputs"),
        ({"extra": np.zeros(1, np.float32)}, "unexpected tensor"),
    ],
)
def test_wrong_contents_are_named(saved, change, cause):
    rewrite(saved, **change)
    with pytest.raises(FoxError, match=cause) as raised:
        load_weights(saved)
    assert str(saved) in str(raised.value)


@pytest.mark.parametrize("length", [0, 5, 100, -1])
def test_a_cut_file_is_refused(saved, length):
    saved.write_bytes(saved.read_bytes()[:length])
    with pytest.raises(FoxError, match="damaged"):
        load_weights(saved)


def test_a_zip_is_never_opened(tmp_path):
    (tmp_path / "model.zip").write_bytes(b"PK")
    with pytest.raises(FoxError, match="never loaded"):
        load_agent(str(tmp_path / "model.zip"), RULES)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_weights(random_network(RULES, seed=1), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-64] + bytes(32) + content[-32:],
        lambda content: content.replace(b"relu", b"tanh").replace(b'start\\": 5', b'start\\": 4'),
    ],
    ids=["zeroed weights", "header"],
)
def test_damage_that_would_still_play_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(FoxError, match="damaged weights file"):
        load_weights(saved)


def test_a_file_without_a_checksum_opens(saved):
    rewrite(saved)
    np.testing.assert_equal(load_weights(saved).tensors(), random_network(RULES).tensors())


@pytest.mark.parametrize(
    ("layers", "activation", "cause"),
    [([np.eye(3)], "relu", "pairs of arrays"), ([], "gelu", "'relu' or 'tanh'")],
)
def test_what_is_no_network_is_refused_at_once(layers, activation, cause):
    with pytest.raises(FoxError, match=cause):
        Network(RULES, layers, [], activation)
