"""The planner's win chance at each fox speed, more precisely than by counting wins.

The estimate is the planner's own value of the opening plus, at each decision, how far the mean of
its values after the move differs from its value before. The terms add up to the game's result less
its luck, so the estimate is unbiased however wrong those values are.
"""

import numpy as np

from fox_agents.outfoxed.planner.policy import Planner
from fox_envs import Decisions, load_rules
from fox_envs.arrays import Floats, Records
from fox_envs.engine.batch import Batch
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import after_actions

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
    batch = Batch(planner.game, BATCH)
    rows, outputs = batch.all_rows, batch.new_outputs()
    batch.seed(rows, range(first_seed, first_seed + BATCH))
    batch.reset(rows, *outputs)
    totals = values(planner, batch.states)
    while len(rows):
        records = batch.states.take(rows)
        actions = planner.act(Decisions.of_records(planner.game, records))
        after = after_actions(planner.game, records, actions)
        expected = np.bincount(after.sources, after.chances * values(planner, after.records))
        totals[rows] += expected - values(planner, records)
        batch.step(rows, actions, *outputs)
        rows = rows[batch.states["ending"][rows] == Ending.NOT_YET.value]
    return totals


def main() -> None:
    for preset, games in GAMES.items():
        planner = Planner(load_rules(preset))
        seeds = range(FIRST_SEED, FIRST_SEED + games, BATCH)
        totals = np.concatenate([estimates(planner, seed) for seed in seeds])
        margin = 1.96 * totals.std() / np.sqrt(games)
        print(f"{preset:16} {totals.mean():.3%} ± {100 * margin:.3f} over {games:,} games")


if __name__ == "__main__":
    main()
