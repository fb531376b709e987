"""Environments over a list of rule sets."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

from fox_envs import FoxError, MultiAgentVectorEnv, RulesError, States, family, load_rules
from fox_envs.rule_lists import load_rule_sets
from support.adapters import assert_same, every_kind, first_legal, make_vector, random_legal
from support.small_rules import tiny_outfoxed, tiny_race

RACES, BOARDS = family("race-tracks", "train", 12), family("outfoxed-boards", "train", 12)
both_families = pytest.mark.parametrize("rule_sets", [RACES, BOARDS], ids=["races", "boards"])


def by_position(masks, observations):
    """Legal, varied, and the same for the same view."""
    weights = np.sin(np.arange(1, masks.shape[1] + 1) * (observations.sum(1, float)[:, None] + 1))
    return (masks * (2 + weights.round(2))).argmax(axis=1)


def first_games(rules, seeds, **arguments):
    """All that each seed's first game gives out, and the environment."""
    envs = make_vector(rules, len(seeds), **arguments)
    observations, info = envs.reset(seed=seeds)
    drawn, seen = info.get("rule_set"), [[] for _ in seeds]
    playing = np.ones(len(seeds), bool)
    while playing.any():
        actions = by_position(info["action_mask"], observations)
        observations, rewards, ended, cut, info = envs.step(actions)
        for row in np.flatnonzero(playing):
            seen[row].append((observations[row], info["action_mask"][row], rewards[row]))
        playing &= ~(ended | cut)
    return seen, drawn


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("race-tracks", {"seat": 0}),
        ("race-tracks", {"seat": 0, "observe_rules": True}),
        ("outfoxed-boards", {"observe_rules": True}),
        ("outfoxed-boards", {"partner": "detective", "seat": 0}),
    ],
    ids=str,
)
@pytest.mark.parametrize("count", [12, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_batch_plays_the_games_of_each_rule_set_alone(name, arguments, count):
    rule_sets, seeds = family(name, "train", count), np.arange(12 * count)
    together, drawn = first_games(rule_sets, seeds.tolist(), **arguments)
    assert set(drawn) == set(range(count))
    for place, rules in enumerate(rule_sets):
        rows = np.flatnonzero(drawn == place)[:2]
        alone, _ = first_games(rules, rows.tolist(), **arguments)
        assert_same([together[row] for row in rows], alone)


def test_the_largest_tables_survive_being_stacked():
    for preset, key, values in [
        ("outfoxed", "fox_steps", [2, 5]),
        ("fleeting-foxes-long", "hen_start", [12, 13]),
    ]:
        rule_sets = [load_rules(preset, **{key: value}) for value in values]
        seat = {} if preset == "outfoxed" else {"seat": 0}
        together, drawn = first_games(rule_sets, list(range(16)), **seat)
        for place, rules in enumerate(rule_sets):
            rows = np.flatnonzero(drawn == place)
            assert_same(
                [together[row] for row in rows], first_games(rules, rows.tolist(), **seat)[0]
            )


def test_rule_sets_on_one_board_keep_their_own_dice_and_foxes():
    first, second = BOARDS[:2]
    own, later = (
        [
            load_rules(rules, die=die, fox_steps=steps)
            for die in (["eye", 1, 2], ["eye", "eye", 1, 1], ["eye", 2], ["eye", 3, 4], ["eye", 4])
            for rules in (first, second)
        ]
        for steps in (first.fox_steps, first.fox_steps + 1)
    )
    arguments = {"partner": "detective", "seat": 0, "observe_rules": True}
    envs, seeds = make_vector(own[:4], 20, **arguments), list(range(20))
    for rules in own + later:
        alone = make_vector(rules, 20, **arguments)
        seen, expected = envs.reset(seed=seeds, options={"rules": rules}), alone.reset(seed=seeds)
        for _ in range(15):
            assert_same(
                (seen[0], seen[-1]["action_mask"]), (expected[0], expected[-1]["action_mask"])
            )
            actions = by_position(seen[-1]["action_mask"], seen[0])
            seen, expected = envs.step(actions), alone.step(actions)


@both_families
def test_each_game_draws_evenly(rule_sets):
    envs, counts = MultiAgentVectorEnv(rule_sets, 500), np.zeros(len(rule_sets))
    step, rng = envs.reset(seed=0), np.random.default_rng(0)
    while counts.sum() < 12_000:
        step = envs.step(random_legal(step.masks, rng))
        np.add.at(counts, envs.final_rule_sets[step.terminated], 1)
    # Five standard deviations.
    assert counts / counts.mean() == pytest.approx(1, abs=0.16)


@every_kind
@both_families
def test_reset_chooses_by_position_or_by_rules(kind, rule_sets):
    table = kind(rule_sets[:6])
    for choice, allowed in [
        (3, [3]),
        ([1, 4], [1, 4]),
        (rule_sets[9], [9]),
        (rule_sets[8:11], [8, 9, 10]),
        (None, range(6)),
    ]:
        met = set()
        for seed in range(40):
            table.env.reset(seed=seed, options={"rules": choice})
            met.add(table.state().rules)
        assert met == {rule_sets[place] for place in allowed}


@every_kind
def test_an_environment_of_one_rule_set_takes_another(kind):
    table, twin = kind(RACES[0]), kind(RACES[1])
    table.env.reset(seed=3, options={"rules": RACES[1]})
    twin.reset(seed=3)
    assert table.state().save() == twin.state().save()


def test_a_choice_holds_through_autoresets_and_only_for_the_rows_that_were_reset():
    envs = make_vector(RACES, 8, autoreset_mode="SameStep")
    envs.reset(seed=0, options={"rules": 2})
    _, info = envs.reset(options={"rules": 5, "reset_mask": np.arange(8) < 3})
    ended, masks = 0, envs.action_masks()
    for _ in range(200):
        *_, terminated, _, info = envs.step(masks.argmax(axis=1))
        ended, masks = ended + terminated.sum(), info["action_mask"]
        assert info["rule_set"].tolist() == [5] * 3 + [2] * 5
    assert ended > 50


@every_kind
def test_a_choice_holds_until_another_is_made(kind):
    def met():
        return {(table.reset(seed), table.state().rules)[1] for seed in range(30)}

    table = kind(RACES[:3])
    table.env.reset(options={"rules": 1})
    assert met() == {RACES[1]}
    table.env.reset(options={})
    assert met() == {RACES[1]}
    table.env.reset(options={"rules": None})
    assert met() == set(RACES[:3])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_choice_holds_in_gymnasiums_own_vector_environment(mode):
    envs = make_vector(RACES, 4, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    _, info = envs.reset(seed=0, options={"rules": 2})
    for _ in range(30):
        info = envs.step(info["action_mask"].argmax(axis=1))[-1]
        assert info["rule_set"].tolist() == [2] * 4


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(
    ("rule_sets", "others"),
    [(RACES, {}), (RACES, {"opponent": first_legal}), (BOARDS, {"partner": "random"})],
    ids=["script", "function", "partner"],
)
def test_an_ending_names_its_own_rules_whatever_is_dealt_after_it(rule_sets, others, mode):
    envs = make_vector(rule_sets, 32, seat=1, autoreset_mode=mode, **others)
    envs.reset(seed=0)
    endings = 0
    for _ in range(40):
        played = [rule_sets.index(envs.get_state(row).rules) for row in range(32)]
        *_, ended, _, info = envs.step(envs.action_masks().argmax(axis=1))
        assert_same(info.get("final_info", info)["rule_set"][ended], np.array(played)[ended])
        endings += ended.sum()
        if mode == "Disabled" and ended.any():
            envs.reset(options={"reset_mask": ended})
    assert endings > 50


def test_every_seats_endings_name_their_rules():
    envs = MultiAgentVectorEnv(RACES, 64)
    step, changes = envs.reset(seed=0), 0
    for _ in range(30):
        played, step = envs.rule_sets, envs.step(step.masks.argmax(axis=1))
        assert_same(envs.final_rule_sets[step.terminated], played[step.terminated])
        changes += (envs.rule_sets != played).sum()
    assert changes > 50


@every_kind
@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (np.arange(12) < 3, "not true or false"),
        (True, "not true or false"),
        (12, "from 0 to 11, not 12"),
        ([], "one or more"),
        ("fleeting-foxes", "different shapes"),
        ("outfoxed", "fleeting-foxes"),
        ("race-tracks:train", "no end"),
    ],
)
def test_a_refused_choice_changes_nothing(kind, choice, message):
    table, twin = kind(RACES), kind(RACES)
    table.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(FoxError, match=message):
        table.env.reset(options={"rules": choice})
    assert_same(table.play(30), twin.play(30))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["fleeting-foxes", "fleeting-foxes-duel"], "0 and 1 have different shapes.*players"),
        (["outfoxed", "outfoxed", "outfoxed-mini"], "0 and 2 have different shapes"),
        (["outfoxed", "fleeting-foxes"], "different games"),
        (["outfoxed", {"game": "outfoxed", "player": 2}], "rule set 1: .*'players'"),
        ([], "one or more"),
    ],
)
def test_a_list_that_cannot_share_an_environment_is_explained(rules, message):
    with pytest.raises(RulesError, match=message):
        MultiAgentVectorEnv(rules, 2)


@every_kind
def test_a_list_of_one_is_that_rule_set(kind):
    listed, plain = kind(["outfoxed-mini"]), kind("outfoxed-mini")
    assert_same([listed.reset(0), listed.play(20)], [plain.reset(0), plain.play(20)])


@every_kind
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_plays_on_alike(kind, clone):
    table = kind(BOARDS)
    table.reset(seed=0)
    table.play(5)
    assert_same(clone(table).play(60), table.play(60))


@pytest.mark.parametrize("rules", [RACES, "race-tracks:test", "race-tracks:train"], ids=type)
def test_the_spec_of_a_list_is_json(rules):
    env = gym.make("fox/FleetingFoxes-v0", rules=rules, observe_rules=True)
    again = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert_same(again.reset(seed=4), env.reset(seed=4))


def test_an_endless_split_keeps_bringing_new_rule_sets_in_bounded_room():
    def met(seed):
        envs, found = make_vector("race-tracks:train", 8, autoreset_mode="SameStep"), []
        _, info = envs.reset(seed=seed)
        for _ in range(400):
            info = envs.step(info["action_mask"].argmax(axis=1))[-1]
            found += [envs.get_state(row).rules.hash for row in range(8)]
        assert len(envs._batch.row_rules._stack.rules) < 40
        return found

    first = met(0)
    assert first == met(0)
    assert len(set(first)) > 100
    assert len(set(first) & set(met(100))) < 10


CHANGES = {
    "fleeting-foxes-duel": [
        {"hen_start": 13},
        {"track": "...E..H....E..H....H..E."},
        {"fox_die": [1, 2, 3, 4, 5, 6, 6]},
        {"hen_die": [2, 3, 4, 4]},
    ],
    "outfoxed-mini": [
        {"fox_steps": 2},
        {"track_length": 9},
        {"die": ["eye", "eye", 1, 1, 1, 2]},
        {"board": "a...S..b...c"},
        {"accuse_unseen": True},
    ],
}


@pytest.mark.parametrize("preset", CHANGES)
def test_observed_rules_tell_any_two_apart_and_leave_the_rest_as_it_was(preset):
    views = []
    for change in [{}, *CHANGES[preset]]:
        plain, _ = make_vector(preset, 1, **change).reset(seed=0)
        observed, _ = make_vector(preset, 1, observe_rules=True, **change).reset(seed=0)
        assert np.array_equal(observed[0, : plain.size], plain[0])
        views.append(observed[0, plain.size :].tobytes())
    assert len(set(views)) == len(views)


@pytest.mark.parametrize("name", ["race-tracks", "outfoxed-boards"])
def test_observed_rules_tell_a_family_apart_and_stay_in_the_space(name):
    rules = load_rule_sets(f"{name}:test", observe_rules=True)
    envs = make_vector(rules, 1500)
    observations, info = envs.reset(seed=0)
    assert envs.observation_space.contains(observations)
    owners = {}
    for view, place in zip(observations, info["rule_set"], strict=True):
        assert owners.setdefault(view.tobytes(), place) == place
    state = envs.get_state(7)
    assert np.array_equal(States.of([state]).observations()[0], observations[7])


def test_the_largest_dice_give_the_same_observations_in_a_list():
    dice = {"fox_die": list(range(1, 21)), "hen_die": [1] * 19 + [20], "track": "." * 100}
    rule_sets = [load_rules("fleeting-foxes", hen_start=start, **dice) for start in (25, 95)]
    together, drawn = first_games(rule_sets, list(range(40)), seat=0)
    for place, rules in enumerate(rule_sets):
        rows = np.flatnonzero(drawn == place)
        assert_same([together[row] for row in rows], first_games(rules, rows.tolist(), seat=0)[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "change"),
    [
        (tiny_race(neutral_fox=True), {"fox_die": [1, 9], "hen_die": [7]}),
        (tiny_outfoxed(from_memory=True), {"die": ["eye", 1, 10], "track_length": 100}),
    ],
    ids=["race", "outfoxed"],
)
def test_tables_that_have_to_grow_play_alike(rules, change):
    rule_sets = [rules, load_rules(rules, **change)]
    arguments = {"observe_rules": True, "seat": 0}
    arguments |= {"partner": "detective"} if rules.game == "outfoxed" else {}
    together, drawn = first_games(rule_sets, list(range(200)), **arguments)
    for place, each in enumerate(rule_sets):
        rows = np.flatnonzero(drawn == place)
        alone, _ = first_games(each, rows.tolist(), **arguments)
        assert_same([together[row] for row in rows], alone)


def test_a_file_finds_the_files_beside_it_and_shares_its_other_keys(tmp_path):
    (tmp_path / "slow.yaml").write_text("game: outfoxed\nfox_steps: 2")
    listed = "game: outfoxed\nplayers: 2\nRule-Sets: [slow.yaml, outfoxed-hard, {fox_steps: 5}]"
    (tmp_path / "all.yaml").write_text(listed)
    assert list(load_rule_sets(tmp_path / "all.yaml")) == [
        load_rules("outfoxed", players=2, fox_steps=steps) for steps in (2, 4, 5)
    ]


def test_splits_in_a_list_stand_for_their_members():
    joined = load_rule_sets(["race-tracks:test:2", "race-tracks:train:3"], observe_rules=True)
    assert list(joined) == [
        *family("race-tracks", "test", 2, observe_rules=True),
        *family("race-tracks", "train", 3, observe_rules=True),
    ]
    with pytest.raises(RulesError, match="rule set 1: race-tracks:train has no end"):
        load_rule_sets(["race-tracks:test:2", "race-tracks:train"])
