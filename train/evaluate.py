"""Compare a policy of your own with any other agents, on the same games.

python train/evaluate.py [RULES] [AGENT ...]
"""

import sys

import numpy as np
from numpy.typing import NDArray

from fox_train import evaluate


def first_legal(observation: NDArray[np.float32], mask: NDArray[np.int8]) -> int:
    return int(mask.argmax())


def main(rules: str = "fleeting-foxes-duel", *agents: str) -> None:
    print(evaluate(rules, [first_legal, *(agents or ["random"])], games=10_000, seed=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
