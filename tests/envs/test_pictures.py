"""Scenes, and the back ends that show them."""

import itertools
import random
from collections import Counter
from xml.etree import ElementTree

import pytest
from gymnasium.wrappers import RecordVideo
from hypothesis import given
from moviepy import VideoFileClip

from fox_envs import State
from fox_envs.drawing.scene import Label
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.dice import matches, rolls_behind
from support.adapters import both_games, make_gym
from support.names import OTHER, ZOE, marked_up_rules
from support.sampling import tolerance
from support.strategies import any_rules, seeded, seeds
from support.table import opened, play, random_walk


def labels(state):
    shapes = (shape for panel in state.scene().panels for shape in panel.shapes)
    return [shape.text for shape in shapes if isinstance(shape, Label)]


@seeded(25)
@given(any_rules(), seeds)
def test_only_legal_actions_have_a_place_and_each_lies_in_its_panel(rules, seed):
    for state in list(random_walk(State(rules), seed, 30))[::3]:
        placed = set()
        for panel in state.scene().panels:
            for action, (x, y, width, height) in panel.targets:
                assert 0 <= x < x + width <= panel.width
                assert 0 <= y < y + height <= panel.height
                placed.add(action)
        assert placed <= set(state.legal_actions())


@pytest.mark.parametrize("preset", ["outfoxed", "outfoxed-memory", "fleeting-foxes"])
def test_every_legal_action_of_a_standard_game_has_a_place(preset):
    for state in random_walk(State(preset), 1):
        placed = {each.action for panel in state.scene().panels for each in panel.targets}
        assert placed == set(state.legal_actions())


def test_names_are_text_in_the_picture():
    state = opened(ZOE, OTHER, rules=marked_up_rules())
    texts = ElementTree.fromstring(state._repr_svg_()).iterfind(".//{*}text")
    assert {ZOE, "<i>hat"} < {text.text for text in texts}


def test_face_down_cards_have_no_name():
    state = opened("Alice", "Daisy")
    names = {suspect.name for suspect in state.rules.suspects}
    assert names & set(labels(state)) == {"Alice", "Daisy"}


@pytest.mark.parametrize(("action", "throw"), [("search", "4 paws"), ("reveal", "miss")])
def test_the_faces_fit_the_throw(action, throw):
    record = first_record(play(opened("Alice", "Daisy"), action, throw).record)
    die, is_search = State("outfoxed").rules.die, action == "search"
    for record.throw_look in range(100):
        rolls = rolls_behind(die, record)
        assert all(matches(face, is_search) for face in rolls[-1]) == is_search
        assert sum(rolls[-1]) == 4 if is_search else len(rolls) == 3
        for earlier, later in itertools.pairwise(rolls):
            kept = [at for at, face in enumerate(earlier) if matches(face, is_search)]
            assert [later[at] for at in kept] == [earlier[at] for at in kept]


def test_first_rolls_look_like_fair_dice():
    rng, start, seen, throws = random.Random(0), play(opened("Alice", "Daisy"), "search"), [], 2000
    outcomes, chances = zip(*start.chance_outcomes(), strict=True)
    for outcome in rng.choices(outcomes, chances, k=throws):
        (state := start.clone()).force(outcome)
        record = first_record(state.record)
        record.throw_look = rng.randrange(1 << 15)
        seen += rolls_behind(state.rules.die, record)[0]
    for face, count in Counter(seen).items():
        share = start.rules.die.count(face) / 6
        assert count / len(seen) == pytest.approx(share, abs=tolerance(share, len(seen)))


@both_games
def test_record_video(rules, tmp_path):
    env = RecordVideo(make_gym(rules, render_mode="rgb_array"), str(tmp_path / "videos"))
    _, info = env.reset(seed=0)
    for _ in range(3):
        *_, info = env.step(info["action_mask"].argmax())
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(video) as clip:
        assert (tuple(clip.size), clip.n_frames) == ((1280, 720), 4)
