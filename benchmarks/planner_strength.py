"""The planner's win chance at each fox speed, more precisely than by counting wins.

The estimate is the planner's own value of the opening plus, at each decision, how far the mean of
its values after the move differs from its value before. The terms add up to the game's result less
its luck, so the estimate is unbiased however wrong those values are.
"""

import numpy as np

from fox_agents.outfoxed.planner.policy import Planner
from fox_envs import Decisions, MultiAgentVectorEnv, load_rules
from fox_envs.arrays import Floats, Records
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import after_actions
from fox_train.evaluation.intervals import margin

GAMES = {"outfoxed": 20_000, "outfoxed-hard": 20_000, "outfoxed-expert": 100_000}
BATCH = 2000
# Far from the seeds that the planner's constants were tuned on.
FIRST_SEED = 10**9


def values(planner: Planner, records: Records) -> Floats:
    chances: Floats = (records["ending"] == Ending.WIN.value).astype(float)
    going = np.flatnonzero(records["ending"] == Ending.NOT_YET.value)
    live = records.take(going)
    # The planner counts the cards and the clues, so it need not be asked about each choice of them.
    columns = [live[name] for name in ("possible", "unused", "hat", "player", "fox", "paws")]
    columns += [np.bitwise_count(live[name]) for name in ("face_up", "face_down")]
    keys = np.column_stack(columns).astype(np.int32)
    rows = keys.view(f"V{keys.itemsize * keys.shape[1]}").ravel()
    _, distinct, copies = np.unique(rows, return_index=True, return_inverse=True)
    decisions = Decisions.of_records(planner.game, live.take(distinct))
    chances[going] = np.fmax.reduce(planner.action_values(decisions), axis=1)[copies]
    return chances


def estimates(planner: Planner, first_seed: int) -> Floats:
    envs = MultiAgentVectorEnv(planner.rules, BATCH, illegal="raise")
    seeds = list(range(first_seed, first_seed + BATCH))
    masks, rows = envs.reset(seed=seeds).masks, np.arange(BATCH)
    totals = values(planner, envs.get_states().records)
    while len(rows):
        states, actions = envs.get_states()[rows], masks.argmax(axis=1)
        actions[rows] = planner.act(Decisions.of(states))
        after = after_actions(planner.game, states.records, actions[rows])
        expected = np.bincount(after.sources, after.chances * values(planner, after.records))
        totals[rows] += expected - values(planner, states.records)
        step = envs.step(actions)
        masks, rows = step.masks, rows[~(step.terminated | step.truncated)[rows]]
    return totals


def main() -> None:
    for preset, games in GAMES.items():
        planner = Planner(load_rules(preset))
        seeds = range(FIRST_SEED, FIRST_SEED + games, BATCH)
        totals = np.concatenate([estimates(planner, seed) for seed in seeds])
        print(f"{preset:16} {totals.mean():.3%} ± {100 * margin(totals):.3f} over {games:,} games")


if __name__ == "__main__":
    main()
