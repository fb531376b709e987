from pathlib import Path

import pytest

from fox_envs import FoxError
from fox_train.runs.checkpoint import Checkpoint

STORED = Path(__file__).parents[1] / "stored/1/stopped/values/checkpoint.safetensors"


def test_a_checkpoint_with_a_zeroed_stretch_is_refused(tmp_path):
    path = tmp_path / STORED.name
    Checkpoint.load(STORED).save(path)
    assert Checkpoint.load(path).rollouts == Checkpoint.load(STORED).rollouts
    content = path.read_bytes()
    path.write_bytes(content[:-2000] + bytes(1000) + content[-1000:])
    with pytest.raises(FoxError, match="damaged checkpoint"):
        Checkpoint.load(path)
