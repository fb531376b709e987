import numpy as np
import pytest

from fox_envs import Dealer, Decisions, IllegalActionError, Policy, State, States, load_rules
from fox_envs.errors import FoxError
from fox_envs.playing.play_out import Deals, Log, play_out
from fox_envs.scripted import BaselinePolicy, RandomPolicy
from fox_envs.task import make_task

TASKS = {
    "a team": ("outfoxed-mini", None, None),
    "partners": (load_rules("outfoxed-mini", players=3), None, ["random", "detective"]),
    "a race": ("fleeting-foxes", "random", None),
}


def by_hand(task, agent, state, dealer, seat):
    """The same game through `State` alone."""
    seats = [agent, *task.others] if task.others else [agent] * task.rules.players
    dealer.advance(state)
    while not state.is_over:
        policy = seats[(state.player - seat) % len(seats)]
        state.apply(policy.act(Decisions.of([state], dealer=dealer))[0])
        dealer.advance(state)
    return state.key()


@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize("name", TASKS)
def test_new_deals_are_the_games_of_their_dealers(name, is_watched):
    task, agent, seen = make_task(*TASKS[name]), RandomPolicy(), []
    watch = (lambda rows, *_: seen.extend(rows)) if is_watched else None
    ended = play_out(task, agent, Deals.of_evaluation(3, range(5, 17)), watch=watch)
    assert ended.all_states().keys() == [
        by_hand(task, agent, State(task.rules), Dealer.of_evaluation(3, game), game % task.seats)
        for game in range(5, 17)
    ]
    assert bool(seen) == is_watched


@pytest.mark.parametrize("integer", [np.int64, np.int16])
@pytest.mark.parametrize("name", TASKS)
def test_given_positions_go_on_from_the_movers_first_action(name, integer):
    task = make_task(*TASKS[name])
    agent, seen = BaselinePolicy(task.game), []
    play_out(task, agent, Deals(0, np.arange(4)), watch=lambda _, each, __: seen.append(each))
    starts = States.of(each.state(row) for each in seen[:3] for row in range(len(each)))
    first = starts.action_masks().argmax(axis=1).astype(integer)
    deals = Deals(9, np.arange(len(starts)))
    ended = play_out(task, agent, deals, positions=starts.records, first_actions=first)
    for game, state in enumerate(starts):
        seat = state.player
        state.apply(first[game])
        assert ended.state(game).key() == by_hand(task, agent, state, Dealer(9, game), seat)


def test_given_positions_need_one_rule_set():
    task, state = make_task("race-tracks:test:2"), State("fleeting-foxes-duel")
    with pytest.raises(FoxError, match="one rule set"):
        play_out(task, RandomPolicy(), Deals(0, np.arange(1)), positions=state.record)


@pytest.mark.parametrize(
    ("others", "keys"), [(["greedy"], {}), ([None, "random"], {}), ([], {"players": 3})]
)
def test_a_finished_task_takes_no_changes(others, keys):
    task = make_task("fleeting-foxes", "random")
    assert make_task(task, game="fleeting-foxes") is task
    with pytest.raises(FoxError, match="a Task has its rules"):
        make_task(task, *others, **keys)


class Illegal(Policy):
    def act(self, decisions):
        return np.full(len(decisions), 10_000)


def test_the_log_says_whose_move_was_illegal_and_only_the_agent_may_forfeit():
    usual, deals = make_task("fleeting-foxes-duel"), Deals(0, np.arange(4))
    assert not play_out(usual, Illegal(), deals, forfeits=True).results["outcome"].any()
    for task, agent, forfeits, party in [
        (usual, Illegal(), False, "agent"),
        (usual.against(Illegal()), RandomPolicy(), True, "opponent"),
    ]:
        with pytest.raises(IllegalActionError, match="Illegal"):
            play_out(task, agent, deals, forfeits=forfeits, log=(log := Log()))
        assert log.at_work == party
