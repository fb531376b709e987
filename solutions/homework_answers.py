"""Reference solutions to examples/homework, for the teacher. Do not hand this file out."""

from typing import Any

import numpy as np

STUDENT_ID = "teacher"

Move = tuple[int, int, float, int, bool]


def look_ahead(mdp: Any, values: np.ndarray, discount: float) -> np.ndarray:
    later = np.stack([matrix @ values for matrix in mdp.transitions], axis=1)
    return np.asarray(mdp.rewards + discount * later)


def legal(scores: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return np.where(masks, scores, -np.inf)


def evaluate_policy(mdp: Any, policy: np.ndarray, discount: float, sweeps: int) -> np.ndarray:
    values = np.zeros(len(policy))
    for _ in range(sweeps):
        values = (policy * look_ahead(mdp, values, discount)).sum(axis=1)
    return values


def value_iteration(mdp: Any, discount: float, sweeps: int) -> np.ndarray:
    q = np.zeros(mdp.masks.shape)
    for _ in range(sweeps):
        q = look_ahead(mdp, legal(q, mdp.masks).max(axis=1), discount)
    return q


def policy_iteration(mdp: Any, actions: np.ndarray, discount: float) -> list[np.ndarray]:
    policies, states = [actions], np.arange(len(actions))
    while True:
        values, change = np.zeros(len(states)), 1.0
        while change > 1e-10:
            q = legal(look_ahead(mdp, values, discount), mdp.masks)
            change, values = np.abs(q[states, actions] - values).max(), q[states, actions]
        if (q.max(axis=1) - values).max() <= 1e-6:
            return policies
        actions = q.argmax(axis=1)
        policies.append(actions)


def td_prediction(
    values: np.ndarray, moves: list[Move], step_size: float, discount: float
) -> np.ndarray:
    for state, _, reward, later, ended in moves:
        target = reward if ended else reward + discount * values[later]
        values[state] += step_size * (target - values[state])
    return values


def q_learning(
    q: np.ndarray, masks: np.ndarray, moves: list[Move], step_size: float, discount: float
) -> np.ndarray:
    table = legal(q, masks).tolist()  # Lists are faster than arrays, one entry at a time.
    for state, action, reward, later, ended in moves:
        target = reward if ended else reward + discount * max(table[later])
        table[state][action] += step_size * (target - table[state][action])
    return np.array(table)


def policy_gradient(
    logits: np.ndarray, masks: np.ndarray, games: list[list[Move]], baseline: np.ndarray
) -> np.ndarray:
    logits = legal(logits, masks)
    policy = np.exp(logits - logits.max(axis=1, keepdims=True))
    policy /= policy.sum(axis=1, keepdims=True)
    weights = np.zeros(logits.shape)
    for game in games:
        to_come = 0.0
        for state, action, reward, _, _ in reversed(game):
            to_come += reward
            weights[state, action] += to_come - baseline[state]
    # The gradient of a log-softmax is 1 at the action taken, less the policy.
    return np.asarray((weights - policy * weights.sum(axis=1, keepdims=True)) / len(games))
