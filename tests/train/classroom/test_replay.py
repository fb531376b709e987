import numpy as np
import pytest
from PIL import Image

from fox_envs.adapters.rendering import frame_of
from fox_train.classroom.match import Match
from support.names import ZOE, marked_up_rules


@pytest.mark.parametrize("rules", ["outfoxed-mini", "fleeting-foxes-mini"])
def test_a_gif_has_a_frame_for_each_event(fox, tmp_path, rules):
    assert fox("replay", rules, "--seed=2", "--out=game.json")[0] == 0
    assert fox("replay", "game.json", "--out=game.gif", "--seconds=0.5")[0] == 0
    match = Match.load(tmp_path / "game.json")
    with Image.open(tmp_path / "game.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (len(match.events()), 500)
        gif.seek(gif.n_frames - 1)
        last = np.array(gif.convert("RGB"), float)[:720]
    distances = [
        np.abs(last - frame_of(state)).mean() for state in (match.pictured, match.moves[-1].before)
    ]
    assert distances[0] < min(distances[1], 8)


def test_a_transcript_tells_every_move_and_keeps_names_as_text(fox, tmp_path):
    (tmp_path / "names.yaml").write_text(marked_up_rules().to_yaml(), encoding="utf-8")
    _, printed, _ = fox("replay", "names.yaml")
    fox("replay", "names.yaml", "--out=game.txt")
    fox("replay", "names.yaml", "--out=game.json")
    assert printed == (tmp_path / "game.txt").read_text(encoding="utf-8")
    assert ZOE in printed
    assert all(line in printed for line in Match.load(tmp_path / "game.json").lines())


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["outfoxed", "--out=game.png"], "--out takes a .gif"),
        (["outfoxed", "--out=missing/game.txt"], "its folder does not exist"),
        (["outfoxed", "--seconds=nan"], "--seconds should be"),
        (["game.json", "--seed=1"], "a record has its own"),
    ],
)
def test_mistakes(fox, arguments, problem):
    fox("replay", "outfoxed-mini", "--out=game.json")
    status, _, error = fox("replay", *arguments)
    assert status == 2
    assert problem in error
