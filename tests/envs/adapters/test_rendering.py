"""Render modes, and that nothing is drawn unasked."""

import numpy as np
import pytest

from fox_envs import FoxError
from fox_envs.adapters.gym_env import FoxEnv
from fox_envs.catalog import load_game
from fox_envs.drawing import viewer
from support.adapters import VectorTable, both_games, every_kind


def frame_of(table):
    frame = table.env.render()
    return frame[0] if isinstance(table, VectorTable) else frame


@every_kind
@both_games
@pytest.mark.parametrize(("mode", "method"), [("rgb_array", "scene"), ("ansi", "text")])
def test_drawing_waits_for_render(kind, rules, mode, method, monkeypatch):
    game_type, calls = type(load_game(rules)), []
    draw = getattr(game_type, method)
    monkeypatch.setattr(game_type, method, lambda *given: calls.append(1) or draw(*given))
    table = kind(rules, render_mode=mode, max_turns=4)
    table.reset(seed=0)
    table.play(20)
    assert not calls
    table.env.render()
    assert len(calls) == 1


@every_kind
@both_games
def test_frames_follow_the_game_at_one_size(kind, rules):
    table = kind(rules, render_mode="rgb_array")
    table.reset(seed=0)
    first = frame_of(table)
    table.play(2)
    later = frame_of(table)
    assert (later.shape, later.dtype, later.shape[2]) == (first.shape, np.uint8, 3)
    assert (later != first).any()


@every_kind
@pytest.mark.parametrize("mode", [None, "ansi", "human"])
def test_only_human_mode_prints(kind, mode, capsys):
    table = kind("fleeting-foxes", render_mode=mode)
    table.reset(seed=0)
    texts = [str(table.state())]
    table.advance()
    texts.append(str(table.state()))
    printed = "".join(f"{text}\n\n" for text in texts)
    assert capsys.readouterr().out == (printed if mode == "human" else "")
    assert frame_of(table) == (texts[-1] if mode == "ansi" else None)


def test_an_unknown_mode_is_refused():
    with pytest.raises(FoxError, match="render_mode should be one of"):
        FoxEnv("outfoxed", render_mode="svg")


@every_kind
def test_metadata_belongs_to_one_environment(kind):
    changed, other = kind("outfoxed").env, kind("outfoxed").env
    changed.metadata["render_fps"] = 30
    changed.metadata["render_modes"].append("svg")
    for env in (other, kind("outfoxed").env, FoxEnv):
        assert env.metadata["render_fps"] == 2
        assert "svg" not in env.metadata["render_modes"]


@every_kind
def test_render_fps_sets_the_pace_of_its_own_environment(kind, monkeypatch):
    paces = []

    class Paced(viewer.Viewer):
        def __init__(self, seconds_a_frame):
            super().__init__(seconds_a_frame)
            self.show = lambda scene: paces.append(seconds_a_frame) or True

    monkeypatch.setattr(viewer, "Viewer", Paced)
    table, other = kind("outfoxed", render_mode="human"), kind("outfoxed", render_mode="human")
    for fps in (10, 4):
        table.env.metadata["render_fps"] = fps
        table.reset(seed=0)
        other.reset(seed=0)
    assert paces == [0.1, 0.5, 0.25, 0.5]
    table.env.metadata["render_fps"] = 0
    with pytest.raises(FoxError, match="render_fps should be a number above 0"):
        table.env.render()
