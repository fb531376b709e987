import csv
import pickle
import re
from collections import defaultdict

import gymnasium
import numpy as np
import pytest

from fox_agents import MCTS, Pool, as_mdp, exact_value, load_agent, solve
from fox_agents.registry import runs_code
from fox_envs import Decisions, FoxError, Policy, State, TextPolicy
from fox_train import evaluate, load_recipe
from support.sampling import tolerance
from support.small_rules import OPEN_RACE, tiny_outfoxed

RACE, TEAM = OPEN_RACE, tiny_outfoxed(players=3)


class Counting(Policy):
    """Notes the seats that it held in each game, and checks its memory against that."""

    def __init__(self, blank=None):
        self.blank, self.turns = blank, defaultdict(list)

    def initial_memory(self, rules):
        return self.blank

    def act(self, decisions):
        for row, (game, seat) in enumerate(zip(decisions.games, decisions.seats, strict=True)):
            if isinstance(self.blank, list):
                assert len(decisions.memory[row]) == self.turns[game].count(seat)
                decisions.memory[row].append(seat)
            elif self.blank is not None:
                assert decisions.memory[row].tolist() == [self.turns[game].count(seat)] * 2
                decisions.memory[row] += 1
            self.turns[game].append(seat)
        return decisions.masks.argmax(axis=1)


def test_one_member_holds_all_the_seats_of_a_game_with_its_own_memory():
    members = [Counting(), Counting(np.zeros(2)), Counting([])]
    rules = "fleeting-foxes"
    evaluate(rules, "greedy", opponent=Pool(members, [1, 2, 5]), games=1200, regret=False)
    games = [set(each.turns) for each in members]
    assert sum(map(len, games)) == len(set().union(*games)) == 1200
    for own, share in zip(games, [1 / 8, 2 / 8, 5 / 8], strict=True):
        assert len(own) / 1200 == pytest.approx(share, abs=tolerance(share, 1200))
    assert all(max(len(set(seats)) for seats in each.turns.values()) == 3 for each in members)


def test_every_agent_meets_the_same_member_in_a_game():
    def drawn_for(agent):
        pool = Pool([first := Counting(), Counting()])
        evaluate("fleeting-foxes-duel", agent, opponent=pool, games=200, regret=False)
        return set(first.turns)

    assert drawn_for("greedy") == drawn_for("random")


def test_the_csv_names_the_member_that_played(tmp_path):
    first, inner = Counting(), Counting()
    first.name, inner.name = "first", "inner"
    pool, file = Pool([first, Pool([inner, "random"])]), tmp_path / "games.csv"
    evaluate("fleeting-foxes-duel", "greedy", opponent=pool, games=100, regret=False, csv=file)
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    for member in first, inner:
        assert {int(row["game"]) for row in rows if row["drawn"] == member.name} == {*member.turns}


def test_a_second_opponent_is_not_dropped_in_silence(fox):
    status, _, errors = fox("eval", "fleeting-foxes", "--opponent", "greedy", "--opponent=random")
    assert status == 2
    assert "pool:A,B" in errors


def test_pools_at_one_table_and_within_each_other_draw_apart():
    mine, theirs, inner = Counting(), Counting(), Counting()
    agent, opponent = Pool([mine, "random"]), Pool([theirs, Pool([inner, "greedy"])])
    evaluate("fleeting-foxes-duel", agent, opponent=opponent, games=2000, regret=False)
    for count in len(mine.turns.keys() & theirs.turns), len(inner.turns):
        assert count / 2000 == pytest.approx(0.25, abs=tolerance(0.25, 2000))


@pytest.mark.parametrize(
    ("rules", "role", "members"),
    [(RACE, "opponent", ["greedy", "random"]), (TEAM, "partner", ["detective", "random"])],
)
def test_the_reference_is_the_mean_of_the_best_responses_and_a_bound(rules, role, members):
    pool, shares = {role: Pool(members, [3, 1])}, np.array([0.75, 0.25])
    best = shares @ [solve(rules, **{role: each}).by_seat for each in members]
    bound = solve(rules, **pool)
    assert (bound.kind, bound.exact, bound.policy) == ("upper_bound", False, None)
    assert bound.by_seat == pytest.approx(best)

    found = evaluate(rules, members[0], games=30_000, **pool)
    (result,), exact = found.results, exact_value(rules, members[0], **pool)
    assert (found.reference.kind, found.reference.value) == ("upper_bound", bound.value)
    assert exact.exact
    assert result.win_rate == pytest.approx(exact.value, abs=tolerance(exact.value, 30_000))
    assert result.regret == pytest.approx(bound.value - result.win_rate)
    assert "regret at most" in str(found)
    assert "the pool's members" in str(found)


def test_each_partner_may_be_a_pool_of_its_own():
    kinds = ["detective", "random"]
    each = [exact_value(TEAM, "cautious", partner=[a, b]).value for a in kinds for b in kinds]
    apart = exact_value(TEAM, "cautious", partner=[Pool(kinds), Pool(kinds)]).value
    together = exact_value(TEAM, "cautious", partner=Pool(kinds)).value
    assert (apart, together) == pytest.approx([np.mean(each), np.mean(each[::3])])


def test_a_pool_of_one_is_that_member():
    alone, pooled = (solve(RACE, opponent=each) for each in ("random", Pool(["random"])))
    assert (pooled.kind, pooled.by_seat) == ("optimum", alone.by_seat)


def test_an_environment_takes_a_pool_of_names_and_a_copy_plays_alike():
    envs = gymnasium.make_vec(
        "fox/Outfoxed-v0", 8, rules=TEAM, partner=Pool(["cautious", "random"])
    )
    _, info = envs.reset(seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    for _ in range(20):
        actions = info["action_mask"].argmax(axis=1)
        seen, *_, info = envs.step(actions)
        assert np.array_equal(seen, twin.step(actions)[0])


def test_readers_are_members_and_are_told_of_a_pool():
    prompts = []
    reader = TextPolicy(
        lambda prompt: prompts.append(prompt) or re.findall(r"(?m)^(\d+)\. ", prompt)[-1]
    )
    evaluate(RACE, reader, opponent="pool:greedy=3,random", games=3, regret=False)
    assert "in 75% of games it" in prompts[0]
    found = evaluate(RACE, "greedy", opponent=Pool([reader, "random"]), games=30, regret=False)
    assert found.results[0].others_replies.total > 0


def test_a_folder_keeps_to_its_members_and_weights(tmp_path):
    def again(pool):
        return evaluate(RACE, "greedy", opponent=pool, games=30, out=tmp_path).results

    first = again(Pool([MCTS(2), "random"]))
    assert again(Pool([MCTS(2), "random"])) == first
    for changed in Pool([MCTS(3), "random"]), Pool([MCTS(2), "random"], [1, 2]):
        with pytest.raises(FoxError, match="holds an evaluation with the opponent"):
            again(changed)


def test_a_folder_tells_one_draw_from_a_draw_for_each_seat(tmp_path):
    pool = "pool:random,detective"
    evaluate(TEAM, "detective", partner=pool, games=3, regret=False, out=tmp_path)
    with pytest.raises(FoxError, match="holds an evaluation with the partner"):
        evaluate(TEAM, "detective", partner=[pool, pool], games=3, regret=False, out=tmp_path)


def test_a_name_says_all_that_a_pool_of_names_is():
    pool = load_agent("Pool:greedy=3, Random", RACE)
    assert [each.name for each in pool.members] == ["greedy", "random"]
    assert Pool.named(pool.name).shares.tolist() == pool.shares.tolist() == [0.75, 0.25]
    assert runs_code("pool:greedy,mine:agent")
    assert load_recipe(RACE, opponent=Pool(["greedy", "random"])).opponent == "pool:greedy,random"
    assert not runs_code(pool.name)


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (lambda: Pool("greedy"), "a list of one or more"),
        (lambda: Pool([]), "a list of one or more"),
        (lambda: Pool(["greedy"], [1, 2]), "1 positive number"),
        (lambda: Pool(["greedy", "random"], [1, 0]), "2 positive numbers"),
        (lambda: Pool(["greedy", "random"], [1, float("nan")]), "2 positive numbers"),
        (lambda: load_agent("pool:greedy,", RACE), "looks like"),
        (lambda: load_agent("pool:greedy", RACE), "quoted in a YAML list"),
        (lambda: Pool(["greedy", "random"], [1e308, 1e308]), "2 positive numbers"),
        (lambda: load_agent("pool:greedy=x,random", RACE), "looks like"),
        (lambda: load_agent("pool:greedy,gredy", RACE), "did you mean 'greedy'"),
        (lambda: load_agent("optimal", RACE, opponent="pool:greedy,random"), "for one member"),
        (lambda: as_mdp(RACE, "pool:greedy,random"), "keeps to one member"),
        (lambda: Pool(["greedy"]).act(Decisions.of([opening()])), "needs rules"),
    ],
)
def test_a_mistake_is_named(refused, message):
    with pytest.raises(FoxError, match=message):
        refused()


def opening():
    state = State(RACE)
    while state.is_chance:
        state.force(state.chance_outcomes()[0][0])
    return state
