"""Every kind of trained agent does everything that the manual offers for any."""

import copy
import functools
import io
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import minari
import numpy as np
import pytest

from fox_agents import ValuePolicy, exact_value, load_agent, load_weights, save_weights
from fox_agents.critics import checked_returns
from fox_agents.trained.agent import TrainedAgent
from fox_agents.trained.samples import are_probabilities
from fox_envs import Decisions, FoxError, load_rules
from fox_envs.catalog import gymnasium_id, load_game
from fox_train import evaluate, export
from fox_train.classroom.advice import Advisor
from fox_train.classroom.match import Match
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.replies import analysis
from fox_train.classroom.web.tables import Table
from fox_train.evaluation import contest
from support.matches import play_on
from support.sampling import tolerance
from support.trained import KINDS, OF_LOGITS, RACE, values

pytestmark = pytest.mark.filterwarnings("error::UserWarning:fox_agents")


@functools.cache
def made(kind):
    return KINDS[kind]()


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def agent(kind):
    return copy.copy(made(kind))


@pytest.fixture
def drawing(kind):
    """Its games do not hang on how a tie between its best moves is rounded."""
    agent = copy.copy(made(kind))
    agent.deterministic = False
    return agent


@functools.cache
def positions(rules):
    """Those of a script's games, each with its past."""
    script, found = load_agent(load_game(rules).baseline, rules), []
    for seed in range(4):
        play_on(match := Match(rules, seed), [script] * rules.players)
        found += map(match.until, range(min(len(match.moves), 10)))
    return found


def batch(agent, matches=None):
    matches = matches or positions(agent.rules)
    decisions = Decisions.of([match.state for match in matches], seed=0)
    if agent.initial_memory(agent.rules) is not None:
        memories = {match: match.decisions_for(agent).memory for match in set(matches)}
        decisions.memory = np.concatenate([memories[match] for match in matches])
    return decisions


def others(agent):
    return {"partner" if load_game(agent.rules).cooperative else "opponent": agent}


def outcomes(rules, agent, games=24, **options):
    (result,) = evaluate(rules, agent, games=games, regret=False, **options).results
    assert result.games == games
    return result.outcomes


def stored(agent, folder):
    save_weights(agent, path := folder / f"agent{agent.suffix}")
    return path


def test_the_kinds_are_all_that_there_are():
    def family(kind):
        return {kind}.union(*map(family, kind.__subclasses__()))

    tested = {type(made(kind)) for kind in KINDS}
    ours = {each for each in family(TrainedAgent) if each.__module__.startswith("fox_")}
    assert tested == {each for each in ours if hasattr(each, "kind")}


def test_it_plays_legally_and_as_its_probabilities_say(agent):
    decisions = batch(agent)
    actions, rows = agent.act(decisions), np.arange(len(decisions))
    assert decisions.masks[rows, actions].all()
    assert np.array_equal(agent.probabilities(batch(agent)), agent.certainly(actions, decisions))
    liked = agent.preferences(batch(agent))
    assert are_probabilities(liked)
    assert not liked[decisions.masks == 0].any()
    if getattr(agent, "masked", True):
        np.testing.assert_allclose(liked[rows, actions], liked.max(axis=1), atol=1e-6)


def test_it_plays_a_position_alone_as_in_a_batch(agent):
    matches, actions = positions(agent.rules), agent.act(batch(agent))
    liked, alone = agent.preferences(batch(agent)), [match.choice_of(agent) for match in matches]
    rows = np.arange(len(matches))
    # Rounding may decide between two moves that it likes alike.
    np.testing.assert_allclose(liked[rows, alone], liked[rows, actions], atol=1e-4)
    each = [agent.preferences(match.decisions_for(agent))[0] for match in matches]
    np.testing.assert_allclose(each, liked, atol=1e-4)


def test_it_draws_by_its_probabilities(kind, drawing):
    chances = drawing.probabilities(batch(drawing))
    np.testing.assert_array_equal(chances, made(kind).preferences(batch(drawing)))
    row, draws = chances.max(axis=1).argmin(), 400
    assert chances[row].max() < 0.99 or isinstance(drawing, ValuePolicy)
    decisions = batch(drawing, [positions(drawing.rules)[row]] * draws)
    decisions.random = (np.arange(draws) + 0.5) / draws
    drawn = np.bincount(drawing.act(decisions), minlength=chances.shape[1]) / draws
    np.testing.assert_allclose(drawn, chances[row], atol=2 / draws)


def test_an_agent_of_values_draws_among_the_moves_that_tie():
    blank = values(RACE)
    blank = type(blank)(RACE, [(0 * weight, bias) for weight, bias in blank.layers])
    blank.deterministic = False
    assert blank.probabilities(batch(blank))[0].tolist() == [0.25] * 4


def test_asking_first_changes_neither_its_moves_nor_its_memory(drawing):
    asked, unasked = batch(drawing), batch(drawing)
    drawing.probabilities(asked)
    np.testing.assert_array_equal(drawing.act(asked), drawing.act(unasked))
    np.testing.assert_array_equal(asked.memory, unasked.memory)


def test_it_is_stored_whole(agent, drawing, tmp_path):
    assert agent.identity != drawing.identity
    for each in (agent, drawing):
        path = stored(each, tmp_path)
        for loaded in (load_weights(path), load_agent(str(tmp_path), each.rules)):
            assert type(loaded) is type(each)
            assert (loaded.identity, loaded.rules) == (each.identity, each.rules)
            found = loaded.probabilities(batch(each))
            np.testing.assert_array_equal(found, each.probabilities(batch(each)))


def test_it_offers_its_values_and_its_file_keeps_their_meaning(kind, agent, tmp_path):
    identity, has_none = agent.identity, "onnx" in kind and "q-values" not in kind
    returns = checked_returns(agent, batch(agent))
    assert (returns is None) == (has_none or kind == "network without a critic")
    alone = checked_returns(agent, positions(agent.rules)[7].decisions_for(agent))
    if not isinstance(agent, ValuePolicy):
        agent.discount, agent.value_scale = 0.9, 0.5
    loaded = load_weights(stored(agent, tmp_path))
    assert (loaded.discount, loaded.identity) == (agent.discount, identity)
    found = checked_returns(loaded, batch(agent))
    if returns is None:
        assert found is None
    else:
        np.testing.assert_allclose(alone[0], returns[7], atol=1e-4)
        np.testing.assert_allclose(found, returns * agent.value_scale)


def test_it_holds_the_other_seats_of_an_environment_that_is_copied_or_pickled(drawing):
    def played(env):
        seen = []
        for _ in range(12):
            observation, _, ended, _, _ = env.step(env.unwrapped.action_masks().argmax())
            seen.append(env.reset()[0] if ended else observation)
        return seen

    env = gym.make(gymnasium_id(drawing.rules), rules=drawing.rules, seat=1, **others(drawing))
    env.reset(seed=0)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    np.testing.assert_equal([played(each) for each in copies], [played(env)] * 2)


def test_threads_share_it(drawing, monkeypatch):
    assert drawing.thread_safe
    batches = [batch(drawing) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(drawing.probabilities, batches))
    np.testing.assert_equal(found, [drawing.probabilities(batch(drawing))] * 8)
    monkeypatch.setattr(contest, "BATCH_SIZE", 12)
    one, two = (outcomes(drawing.rules, drawing, threads=n, **others(drawing)) for n in (1, 2))
    assert one == two


def test_it_plays_the_same_whether_or_not_the_rules_are_observed(drawing):
    hidden, shown = (load_rules(drawing.rules, observe_rules=flag) for flag in (False, True))
    assert outcomes(hidden, drawing) == outcomes(shown, drawing)


def test_it_plays_other_rules_that_it_can_read_and_refuses_the_rest(agent):
    other = load_rules(agent.rules, max_turns=77)
    assert outcomes([agent.rules, other], agent)
    if not agent.rules.observe_rules:
        with pytest.warns(UserWarning, match="was trained with max_turns"):
            load_agent(agent, other)
    with pytest.raises(FoxError, match=r"players \d, so it cannot read"):
        load_agent(agent, load_rules(agent.rules, players=2 if agent.rules.players > 2 else 4))
    with pytest.raises(FoxError, match=f"was trained on {agent.rules.game}"):
        load_agent(agent, "outfoxed" if agent.rules.game == RACE.game else RACE)


def test_the_commands_replay_its_evaluation_and_seat_it(drawing, fox, tmp_path, monkeypatch):
    (rules := tmp_path / "rules.yaml").write_text(drawing.rules.to_yaml(), encoding="utf-8")
    path, ends = stored(drawing, tmp_path), []
    for game in range(4):
        assert fox("replay", rules, "--agent", path, "--game", game, f"--out={game}.json")[0] == 0
        state = Match.load(tmp_path / f"{game}.json").state
        ends.append(state.outcome(game % drawing.rules.players))
    shares = outcomes(drawing.rules, path, games=4)
    assert shares == {end: ends.count(end) / 4 for end in shares}
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("fox_train.classroom.terminal.Terminal._review", lambda _: None)
    assert fox("play", rules, "--seat", path, "--seed=1", "--out=game.json")[0] == 0
    assert Match.load(tmp_path / "game.json").state.is_over


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {kind: stored(made(kind), tmp_path_factory.mktemp("agent")) for kind in KINDS}


@pytest.fixture(scope="module")
def menu(files):
    menu = Menu(None, list(map(str, files.values())))
    yield menu
    menu.close()


def test_the_page_seats_it_and_shows_what_it_learnt(kind, agent, files, menu):
    roster, name = menu.roster_for(agent.rules), f"{files[kind]} (weights)"
    table = Table(Match(agent.rules, 1), roster, [name] * agent.rules.players, tells_seed=True)
    table.step(0, None)
    assert table.match.moves[0].action == Match(agent.rules, 1).choice_of(agent)

    liked = agent.preferences(batch(agent))
    match = positions(agent.rules)[row := liked.max(axis=1).argmin()]
    advisor = Advisor(agent.rules)
    moves = analysis(match, advisor, advisor.values, [roster.agent(name)])["moves"]
    shown = {move["action"]: move["probabilities"][0] for move in moves}
    if kind in OF_LOGITS:
        assert max(shown.values()) < 0.99
        np.testing.assert_allclose(list(shown.values()), liked[row, list(shown)], atol=1e-4)
    else:
        assert shown[match.choice_of(agent)] == 1


def test_its_dataset_holds_its_probabilities(agent, drawing, tmp_path):
    for number, each in enumerate((agent, drawing)):
        options = {"games": 2, "probabilities": True, "reference_games": 0, "out": tmp_path}
        name = export(each.rules, each, name=f"games-v{number}", **options)
        for episode in minari.MinariDataset(tmp_path / name / "data").iterate_episodes():
            chances = episode.infos["action_probabilities"][:-1]
            assert are_probabilities(chances)
            taken = chances[np.arange(len(chances)), episode.actions]
            assert (taken == 1).all() if each.deterministic else (taken > 0).all()


@pytest.mark.slow
def test_it_plays_without_torch(files):
    code = (
        "import sys; sys.modules['torch'] = None; from fox_agents import load_weights; "
        "from fox_train.classroom.match import Match; agents = map(load_weights, sys.argv[1:]); "
        "print(len([Match(each.rules, 0).choice_of(each) for each in agents]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, *files.values()], text=True)
    assert int(printed) == len(KINDS)


@pytest.mark.slow
def test_it_has_an_exact_value_unless_it_has_a_memory(drawing):
    if drawing.initial_memory(drawing.rules) is not None:
        with pytest.raises(FoxError, match=r"has a memory|positions exactly needs"):
            exact_value(drawing.rules, drawing)
        return
    if getattr(drawing, "depth", 0) > 1:
        drawing.depth = 1  # Each level makes the solve ten times as long.
    exact, games = exact_value(drawing.rules, drawing).value, 4000
    (result,) = evaluate(drawing.rules, drawing, games=games, regret=False).results
    assert result.win_rate == pytest.approx(exact, abs=tolerance(exact, games))
