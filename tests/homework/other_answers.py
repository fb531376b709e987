"""A second right solution, which shares no method with the reference."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import softmax

STUDENT_ID = 42


@dataclass
class Chain:
    steps: sparse.csr_array
    rewards: np.ndarray


def chain(mdp, policy):
    steps = sum(sparse.diags_array(policy[:, a]) @ m for a, m in enumerate(mdp.transitions))
    return Chain(steps, np.einsum("sa,sa->s", policy, mdp.rewards))


def evaluate_policy(mdp, policy, discount, sweeps):
    followed = chain(mdp, policy)
    total, term = 0, followed.rewards
    for _ in range(sweeps):
        total, term = total + term, discount * followed.steps @ term
    return total.astype(np.float32)


def backed_up(mdp, values, discount):
    q = mdp.rewards.copy()
    for action, matrix in enumerate(mdp.transitions):
        q[:, action] += discount * matrix.dot(values)
    q[~mdp.masks] = np.nan
    return q


def value_iteration(mdp, discount, sweeps):
    values = np.zeros(len(mdp.masks))
    for _ in range(sweeps):
        q = backed_up(mdp, values, discount)
        values = np.nanmax(q, axis=1)
    return q.tolist()


def policy_iteration(mdp, actions, discount):
    """A state keeps its action unless another is better, and then takes the last of the best."""
    history = []
    while not history or history[-1] != actions.tolist():
        history.append(actions.tolist())
        followed = chain(mdp, np.eye(3)[actions])
        system = sparse.eye_array(len(actions)) - discount * followed.steps
        values = spsolve(system.tocsc(), followed.rewards)
        q = backed_up(mdp, values, discount)
        gains = np.nanmax(q, axis=1) > values + 1e-6
        actions[gains] = 2 - np.nanargmax(q[gains, ::-1], axis=1)
    return history


def td_prediction(values, moves, step_size, discount):
    v = dict(enumerate(values.tolist()))
    for s, _, r, t, done in moves:
        v[s] = (1 - step_size) * v[s] + step_size * (r + (not done) * discount * v[t])
    return list(v.values())


def q_learning(q, masks, moves, step_size, discount):
    for s, a, r, t, done in moves:
        future = 0 if done else q[t][masks[t]].max()
        q[s, a] = (1 - step_size) * q[s, a] + step_size * (r + discount * future)
    return q


def policy_gradient(logits, masks, games, baseline):
    policy = softmax(logits - 1e9 * ~masks, axis=1)
    gradient = np.zeros_like(logits)
    for game in games:
        for t, (s, a, *_) in enumerate(game):
            advantage = (sum(move[2] for move in game[t:]) - baseline[s]) / len(games)
            gradient[s] -= advantage * policy[s]
            gradient[s, a] += advantage
    return gradient
