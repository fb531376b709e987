import numpy as np

from fox_envs import Dealer, Decisions, State


def visited(rules, policy, games):
    """Every position at which a policy decides in some seeded games."""
    states, generator = [], np.random.default_rng(0)
    for game in range(games):
        state, dealer = State(rules), Dealer(0, game)
        dealer.advance(state)
        while not state.is_over:
            states.append(state.clone())
            state.apply(policy.act(Decisions.of([state], generator.integers(1 << 32)))[0])
            dealer.advance(state)
    return states
