"""The policy interface, as opponents use it."""

import gc
import types
from collections import defaultdict
from typing import Generic, TypeVar

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from fox_envs import Dealer, Decisions, FoxError, IllegalActionError, Policy, State
from fox_envs.catalog import load_game
from fox_envs.engine.plan import Script, Slot
from fox_envs.playing.batch import Batch
from fox_envs.playing.player import Player
from fox_envs.scripted import BaselinePolicy, RandomPolicy, script_of
from fox_envs.task import Task
from support.adapters import Restless, arrays_in, assert_same, first_legal, make_gym, make_vector

RACE = "fleeting-foxes"


class Recorder(Policy):
    """Takes the first legal action, and keeps what it was asked."""

    def __init__(self):
        self.calls = []

    def act(self, decisions):
        self.calls.append(decisions)
        return decisions.masks.argmax(axis=1)


class Fixed(Policy):
    def __init__(self, answer):
        self.answer = answer

    def probabilities(self, decisions):
        return self.answer


class PythonRandom(RandomPolicy):
    pass


class PythonBaseline(BaselinePolicy):
    pass


def games_against(opponent, size=8, steps=30, seed=0, **arguments):
    envs = make_vector(RACE, size, opponent=opponent, **arguments)
    first = envs.reset(seed=seed)
    return [first, *(envs.step(envs.action_masks().argmax(axis=1)) for _ in range(steps))]


def opening_decisions(count):
    state = State(RACE)
    Dealer(0).advance(state)
    return Decisions.of([state] * count, seed=0)


def test_a_plain_function_sees_one_position_at_a_time():
    seen, recorder = [], Recorder()

    def function(observation, mask):
        seen.append((observation, mask))
        return np.array(mask.argmax())

    assert_same(games_against(function), games_against(recorder))
    rows = [
        row for call in recorder.calls for row in zip(call.observations, call.masks, strict=True)
    ]
    assert_same(seen, rows)


def test_a_policy_is_asked_for_the_whole_batch_at_once():
    recorder = Recorder()
    make_vector(RACE, 100, opponent=recorder, seat=1, hen_start=15).reset(seed=0)
    assert [len(call) for call in recorder.calls] == [100, 100, 100]


def test_decisions_show_the_movers_own_view():
    recorder = Recorder()
    games_against(recorder, size=4, steps=10, seat=1)
    assert {seat for call in recorder.calls for seat in call.seats} == {0, 2, 3}
    for call in recorder.calls:
        for row in range(len(call)):
            state = call.state(row)
            assert (call.seats[row], call.rules) == (state.player, state.rules)
            assert_same(call.observations[row], state.observation())
            assert_same(call.masks[row], state.action_mask())


def test_editing_decisions_changes_no_game():
    class Vandal(Policy):
        def act(self, decisions):
            actions = decisions.masks.argmax(axis=1)
            for array in arrays_in(vars(decisions)):
                array[...] = 0
            return actions

    assert_same(games_against(Vandal()), games_against(first_legal))


def test_nothing_in_decisions_leads_to_the_dealer():
    class Mindful(Recorder):
        def initial_memory(self, rules):
            return np.zeros(2)

    recorder, seed = Mindful(), 0x1234_5678_9ABC_DEF0
    envs = make_vector(RACE, 2, opponent=recorder, seat=1, hen_start=15)
    envs.reset(seed=seed)
    slots = envs._batch.slots
    secrets = [*slots["seed"], *slots["key"]]

    decisions = recorder.calls[-1]
    pending, visited, arrays = [decisions, decisions.observations, decisions.masks], set(), 0
    while pending:
        thing = pending.pop()
        if id(thing) in visited or isinstance(thing, type | types.ModuleType | types.FunctionType):
            continue
        visited.add(id(thing))
        assert not isinstance(thing, Batch | Player | Dealer)
        assert not (isinstance(thing, int) and thing in map(int, secrets))
        pending += gc.get_referents(thing)
        if isinstance(thing, np.ndarray):
            arrays += 1
            assert thing.dtype != Slot.dtype()
            assert not any(secret.tobytes() in thing.tobytes() for secret in secrets)
            pending.append(thing.base)
    assert arrays >= 6


def test_a_policys_luck_is_even_and_does_not_foretell_the_dice():
    recorder = Recorder()
    make_vector(RACE, 4000, opponent=recorder, seat=1, hen_start=15).reset(seed=0)
    luck = [call.random for call in recorder.calls]
    dice = [call.records["die"] for call in recorder.calls]
    assert np.abs(np.corrcoef([*luck, *dice]) - np.eye(6)).max() < 0.06
    shares = np.histogram(luck, bins=4, range=(0, 1))[0] / np.size(luck)
    assert shares == pytest.approx([0.25] * 4, abs=0.02)


@pytest.mark.parametrize("opponent", ["random", PythonRandom(), Restless()])
def test_a_game_is_the_same_in_a_batch_of_any_size(opponent):
    together = games_against(opponent, size=7, seed=range(20, 27))
    for slot in (0, 3, 6):
        alone = games_against(opponent, size=1, seed=[20 + slot])
        assert_same([result[0][0] for result in alone], [result[0][slot] for result in together])


def test_probabilities_alone_make_a_policy():
    decisions = opening_decisions(4000)
    actions = Fixed(np.tile([0, 3, 0, 1], (4000, 1))).act(decisions)
    assert set(actions) == {1, 3}
    assert np.mean(actions == 1) == pytest.approx(0.75, abs=0.03)


def test_the_ends_of_the_luck_range_draw_no_impossible_action():
    decisions = opening_decisions(2)
    decisions.random[:] = 0, np.nextafter(1, 0)
    assert Fixed([[0, 0.1, 0.2, 0]] * 2).act(decisions).tolist() == [1, 2]


def test_even_probabilities_play_as_the_random_baseline():
    class Even(Policy):
        def probabilities(self, decisions):
            return RandomPolicy().probabilities(decisions)

    assert_same(games_against(Even()), games_against("random"))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "neither act nor probabilities"),
        ([0.25] * 4, r"shape \(2, 4\), not \(4,\)"),
        ([[0.5, 0.5]] * 2, r"shape \(2, 4\), not \(2, 2\)"),
        ([[1, 0, 0, 0], [0, 0, 0, 0]], "not all 0"),
        ([[1, 0, 0, 0], [0, np.nan, 0, 1]], "finite"),
        ([[1, 0, 0, 0], [0, np.inf, 0, 1]], "finite"),
        ([[1, 0, 0, 0], [-1, 2, 0, 1]], "not negative"),
    ],
)
def test_broken_probabilities_are_an_error(answer, message):
    with pytest.raises(FoxError, match=f"Fixed.*{message}"):
        Fixed(answer).act(opening_decisions(2))


class Diarist(Policy):
    """Checks that each memory was last written by the same seat, earlier in the same game."""

    def __init__(self):
        self.entries = defaultdict(list)

    def initial_memory(self, rules):
        return np.array(-1)

    def act(self, decisions):
        for row, record in enumerate(decisions.records):
            if decisions.memory[row] == -1:
                decisions.memory[row] = len(self.entries)
            self.entries[decisions.memory[row]].append((record["player"], record["decisions"]))
        return decisions.masks.argmax(axis=1)

    def assert_one_diary_a_seat_and_game(self):
        assert max(map(len, self.entries.values())) > 3
        for diary in self.entries.values():
            # Four players make three decisions a turn.
            seat = int(diary[0][0])
            expected = [(seat, 3 * seat + 12 * (n // 3) + n % 3) for n in range(len(diary))]
            assert diary == expected


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("hen_start", [7, 15])
def test_memory_is_kept_apart_by_game_seat_and_slot(mode, hen_start):
    diarist = Diarist()
    games_against(diarist, size=16, steps=60, autoreset_mode=mode, hen_start=hen_start)
    diarist.assert_one_diary_a_seat_and_game()


def test_memory_is_wiped_when_a_seed_deals_the_same_game_again():
    diarist = Diarist()
    env = make_gym(RACE, opponent=diarist, seat=3, hen_start=15)
    for _ in range(3):
        _, info = env.reset(seed=1)
        while "outcome" not in info:
            info = env.step(info["action_mask"].argmax())[-1]
    diarist.assert_one_diary_a_seat_and_game()


def test_one_policy_object_serves_several_environments():
    diarist = Diarist()
    pair = [make_vector(RACE, 4, opponent=diarist, hen_start=15) for _ in range(2)]
    for envs in pair:
        envs.reset(seed=0)
    for envs in pair * 20:
        envs.step(envs.action_masks().argmax(axis=1))
    diarist.assert_one_diary_a_seat_and_game()


def test_a_team_shares_one_memory():
    game, diarist = load_game("outfoxed"), Diarist()
    batch, player = Batch(Task.of(game.rules), 1), Player(diarist, game, 1)
    outputs = batch.new_outputs()
    batch.seed(batch.all_rows, [0])
    batch.reset(batch.all_rows, *outputs)
    for _ in range(10):
        actions = player.decide(batch.states, batch.slots, batch.all_rows, game, None)
        batch.step(batch.all_rows, actions, *outputs)
    (diary,) = diarist.entries.values()
    assert {seat for seat, _ in diary} == {0, 1, 2, 3}


@pytest.mark.parametrize("overrides", [{}, {"players": 2}, {"players": 3, "neutral_fox": True}])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_python_subclass_plays_the_compiled_baselines_games(overrides, mode):
    arguments = {"size": 16, "autoreset_mode": mode, "hen_start": 7, **overrides}
    for name, subclass in (("random", PythonRandom()), ("greedy", PythonBaseline(load_game(RACE)))):
        assert script_of(subclass) == Script.PYTHON
        assert_same(games_against(subclass, **arguments), games_against(name, **arguments))


def test_a_subclass_of_a_baseline_is_obeyed_and_keeps_its_own_name():
    class First(BaselinePolicy):
        def act(self, decisions):
            return decisions.masks.argmax(axis=1)

    game = load_game(RACE)
    assert_same(games_against(First(game)), games_against(first_legal))
    assert (First(game).name, BaselinePolicy(game).name) == ("First", "greedy")


def test_a_policy_can_be_generic():
    Item = TypeVar("Item")

    class Holder(Policy, Generic[Item]):
        pass

    assert Holder[int]().name == "Holder"


class Picky(RandomPolicy):
    def __init__(self, answer):
        self.answer = answer

    def choices(self, decisions):
        return self.answer


def test_a_random_subclass_picks_evenly_among_its_choices():
    decisions, policy = opening_decisions(200), Picky(np.tile([0, 0.5, 0, 256], (200, 1)))
    assert set(policy.act(decisions)) == {1, 3}
    assert policy.probabilities(decisions)[0].tolist() == [0, 0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("answer", "message"), [(np.ones((3, 4)), "shape"), (np.eye(2, 4, 3), "at least one choice")]
)
def test_broken_choices_never_reach_compiled_code(answer, message):
    with pytest.raises(FoxError, match=f"Picky: .*{message}"):
        Picky(answer).act(opening_decisions(2))


class Faulty(Policy):
    """Plays properly until it is given a fault."""

    fault = None

    def act(self, decisions):
        return (self.fault or (lambda masks: masks.argmax(axis=1)))(decisions.masks)


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda masks: 1 / 0, ZeroDivisionError, "division"),
        (lambda masks: masks.argmin(axis=1), IllegalActionError, "opponent Faulty: .* is illegal"),
        (lambda masks: [4] * len(masks), IllegalActionError, "Faulty: .* outside the action space"),
        (lambda masks: masks.mean(axis=1), IllegalActionError, "Faulty: actions are integers"),
        (lambda masks: None, IllegalActionError, "Faulty: expected actions of shape"),
    ],
)
@pytest.mark.parametrize("during", ["reset", "step"])
def test_an_opponents_fault_stops_the_batch_until_it_is_reset(fault, error, message, during):
    opponent = Faulty()
    envs = make_vector(RACE, 3, opponent=opponent, seat=1, hen_start=15)
    if during == "step":
        envs.reset(seed=0)
        envs.step([0, 0, 0])
        envs.step([1, 1, 1])
    opponent.fault = fault
    with pytest.raises(error, match=message):
        envs.step([2, 2, 2]) if during == "step" else envs.reset(seed=0)

    opponent.fault = None
    for call in (
        lambda: envs.step([0, 0, 0]),
        envs.action_masks,
        lambda: envs.reset(options={"reset_mask": np.arange(3) == 0}),
    ):
        with pytest.raises(ResetNeeded):
            call()
    assert_same(envs.reset(seed=0), games_against(first_legal, 3, 0, seat=1, hen_start=15)[0])


def test_a_functions_fault_names_the_function():
    def forgetful(observation, mask):
        pass

    with pytest.raises(IllegalActionError, match="forgetful: an action is an integer, not None"):
        games_against(forgetful)


@pytest.mark.parametrize(
    ("opponent", "message"),
    [
        (Recorder, "expected a Policy object"),
        (3, "expected a Policy object"),
        ("detective", "unknown baseline 'detective'"),
        (BaselinePolicy(load_game("outfoxed")), "detective plays outfoxed, not fleeting-foxes"),
    ],
)
def test_an_unfit_opponent_is_refused_at_once(opponent, message):
    with pytest.raises(FoxError, match=message):
        make_gym(RACE, opponent=opponent)


def test_decisions_of_refuses_positions_without_a_decision():
    other = State("fleeting-foxes-duel")
    Dealer(0).advance(other)
    for states, message in [
        ([], "State objects, one or more"),
        ([State(RACE)], "where a player is to move"),
        ([opening_decisions(1).state(0), other], "under the same rules"),
    ]:
        with pytest.raises(FoxError, match=message):
            Decisions.of(states)
