"""Infos of numbers alone, with the same keys at every step."""

import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.vector import AutoresetMode

from support.adapters import (
    assert_same,
    both_games,
    make_aec,
    make_gym,
    make_parallel,
    make_vector,
)

RACE = "fleeting-foxes-mini"


def form_of(info):
    """Each key's dtype and shape. Anything but a number fails."""
    if isinstance(info, dict):
        return tuple((key, form_of(value)) for key, value in sorted(info.items()))
    array = np.asarray(info)
    assert array.dtype.kind in "biuf"
    return array.dtype, array.shape


def assert_tells_the_same(numeric, named, names, **before_the_end):
    expected = {"outcome": None, "is_success": False} | before_the_end | named
    assert_same(numeric | {"outcome": names[numeric["outcome"]]}, expected)


@both_games
def test_one_game(rules):
    env, twin = make_gym(rules, numeric_infos=True), make_gym(rules)
    pairs = [(env.reset(seed=0)[1], twin.reset(seed=0)[1])]
    while "outcome" not in pairs[-1][1]:
        action = pairs[-1][1]["action_mask"].argmax()
        pairs.append((env.step(action)[-1], twin.step(action)[-1]))
    assert len({form_of(numeric) for numeric, _ in pairs}) == 1
    for pair in pairs:
        assert_tells_the_same(*pair, env.unwrapped.outcome_names, skipped_games=0, skipped_wins=0)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [None, 2])
def test_many_games(mode, limit):
    arguments = {"numeric_infos": True, "max_episode_steps": limit}
    envs = make_vector(RACE, 3, autoreset_mode=mode, **arguments)
    sync = make_vector(
        RACE, 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **arguments
    )
    infos, endings = envs.reset(seed=[0, 1, 2])[1], 0
    form = form_of(infos)
    sync.reset(seed=0)
    for _ in range(20):
        actions = envs.action_masks().argmax(axis=1)
        *_, terminated, truncated, infos = envs.step(actions)
        expected, done = sync.step(actions)[-1], terminated | truncated
        assert form_of(infos) == form
        if "final_obs" in expected:
            assert_same(infos["final_obs"][done], np.stack(expected.pop("final_obs")[done]))
        assert_same({key: infos[key] for key in expected}, expected)
        if mode == AutoresetMode.SAME_STEP:
            assert_same(infos["_final_obs"], done)
            assert not infos["final_obs"][~done].any()
        if mode == AutoresetMode.DISABLED and done.any():
            resets = [env.reset(options={"reset_mask": done}) for env in (envs, sync)]
            assert_same(*resets)
        endings += done.sum()
    assert endings > 5


def test_every_seat():
    turns, twin = make_aec(RACE, numeric_infos=True), make_aec(RACE)
    parallel = make_parallel(RACE, numeric_infos=True)
    turns.reset(seed=0)
    twin.reset(seed=0)
    forms = {form_of(parallel.reset(seed=0)[1])}
    while parallel.agents:
        action = turns.last()[0]["action_mask"].argmax()
        infos = parallel.step({turns.agent_selection: action})[-1]
        turns.step(action)
        twin.step(action)
        forms.add(form_of(infos))
        active = turns.get_state().player if parallel.agents else -1
        for agent, info in turns.infos.items():
            assert_tells_the_same(info, twin.infos[agent], turns.outcome_names)
            assert infos[agent] == info | {"active_agent": active}
    assert len(forms) == 1


@pytest.mark.slow
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_numpy_to_torch(mode):
    pytest.importorskip("array_api_compat")
    pytest.importorskip("numpy", "2.1")  # Gymnasium's wrapper refuses an older one.
    envs = make_vector(RACE, 3, autoreset_mode=mode, numeric_infos=True)
    envs = wrappers.vector.NumpyToTorch(envs)
    infos, wins = envs.reset(seed=0)[1], 0
    for _ in range(20):
        _, rewards, _, _, infos = envs.step(infos["action_mask"].argmax(dim=1))
        assert infos.get("final_info", infos)["is_success"].equal(rewards > 0)
        wins += int((rewards > 0).sum())
    assert wins > 0


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minaris_collector(tmp_path, monkeypatch):
    pytest.importorskip("jax", reason="the collector needs minari[create]")
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(make_gym(RACE, numeric_infos=True), record_infos=True)
    infos = [env.reset(seed=0)[1]]
    while not infos[-1]["outcome"]:
        infos.append(env.step(infos[-1]["action_mask"].argmax())[-1])
    stored = env.create_dataset("games-v0")[0].infos
    assert stored["outcome"].tolist() == [info["outcome"] for info in infos]
