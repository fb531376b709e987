"""AlphaZero for games with dice, in one file. It learns by self-play, and is scored exactly.

python examples/alphazero.py
python examples/alphazero.py --rules outfoxed-mini
python examples/alphazero.py --rules fleeting-foxes-duel --no-exact

The network learns from the values that the search finds, not from visit counts and final results:
in a short search the counts say little, and a result is mostly luck.

It needs the extras train and onnx. Then try: fox plot FOLDER, or fox serve --agent FOLDER
"""

import argparse
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

import fox_agents
import fox_envs
import fox_train


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--rules", default="fleeting-foxes-mini", help="a preset or a rules file")
    add("--out", help="the run folder, if not the next in runs/")
    add("--seed", type=int, default=0, help="of the weights, the games and the draws")
    add("--steps", type=int, default=2_000_000, help="searched decisions, in all games together")
    add("--num-envs", type=int, default=2048, help="games at once, each with its own tree")
    add("--simulations", type=int, default=12, help="for each decision")
    add("--temperature", type=float, default=0.08, help="the gain in win chance that adds 1 logit")
    add("--prior-weight", type=float, default=0.85, help="of the old logits in the new policy")
    add("--random-moves", type=float, default=0.1, help="their share, to meet more positions")
    add("--window", type=int, default=32, help="how many steps of each game are kept to learn from")
    add("--num-minibatches", type=int, default=8, help="after each step")
    add("--minibatch-size", type=int, default=512, help="decisions in each")
    add("--learning-rate", type=float, default=5e-3, help="it falls evenly to 0")
    add("--vf-coef", type=float, default=4.0, help="the weight of the win chances' loss")
    add("--evaluations", type=int, default=10, help="points on the curve")
    add("--no-exact", action="store_true", help="skip the exact score, which suits small games")
    return parser.parse_args(arguments)


class Block(nn.Module):
    """A residual block with a gate, because win chances are mostly products of chances."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate, self.inner, self.outer = (nn.Linear(width, width) for _ in range(3))

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.outer(self.gate(features).relu() * self.inner(features))
        return features + change


class Agent(nn.Module):
    def __init__(self, inputs: int, actions: int, players: int, width: int = 64) -> None:
        super().__init__()
        scale = nn.BatchNorm1d(inputs, eps=0.01, affine=False)
        self.body = nn.Sequential(scale, nn.Linear(inputs, width), Block(width), Block(width))
        self.actor, self.critic = nn.Linear(width, actions), nn.Linear(width, players)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the actions, and of each player's win: the mover's, then in turn order.

        The hen can beat everyone, so one player's chance does not give the other's.
        """
        features = self.body(observations)
        return self.actor(features).masked_fill(~masks, -1e8), self.critic(features)

    @torch.no_grad()
    def guide(self, decisions: fox_envs.Decisions) -> tuple[Tensor, Tensor]:
        """The priors and win chances that the search asks for, at a leaf of every tree."""
        seen, legal = torch.from_numpy(decisions.observations), torch.tensor(decisions.masks == 1)
        logits, wins = self(seen, legal)
        return logits.softmax(dim=-1), wins.sigmoid()


def exact_score(rules: fox_envs.Rules, agent: fox_envs.Policy) -> str:
    """The only use of a solver. The network plays alone here, without search."""
    value, best = fox_agents.exact_value(rules, agent).value, fox_agents.solve(rules).value
    score = f"wins {value:.3%}, perfect play {best:.3%}, regret {100 * (best - value):.3f} points"
    if rules.game == "outfoxed":
        return f"Exactly: {score}"
    # Self-play aims at an equilibrium, which does not make the most of greedy's mistakes.
    gain = 100 * fox_agents.exploitability(rules, agent)
    return (
        f"Exactly, against greedy: {score}\nExactly, in self-play: exploitability {gain:.3f} points"
    )


def main(arguments: Sequence[str] | None = None) -> Agent:
    args = parse(arguments)
    aside = "rules", "out", "seed", "no_exact"
    settings = {key: value for key, value in vars(args).items() if key not in aside}
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)

    rules = fox_envs.load_rules(args.rules)
    envs = fox_envs.MultiAgentVectorEnv(rules, args.num_envs, illegal="raise")
    rng = np.random.default_rng(args.seed)
    now = envs.reset(seed=rng.integers(2**63, size=args.num_envs).tolist())
    inputs, action_count = now.observations.shape[1], now.masks.shape[1]

    agent = Agent(inputs, action_count, rules.players).eval()
    optimizer = torch.optim.Adam(agent.parameters(), args.learning_rate, fused=True)
    # Below each action, the tree branches on the dice. The root tries even the moves that the
    # network dislikes, or it would never learn better.
    mcts = fox_agents.MCTS(args.simulations, guide=agent.guide, explore=1.0)

    shape = args.window, args.num_envs
    observations = torch.zeros(*shape, inputs)
    masks = torch.zeros(*shape, action_count, dtype=torch.bool)
    policies, chances = torch.zeros(*shape, action_count), torch.zeros(*shape, rules.players)
    updates = max(args.steps // args.num_envs, 1)

    name = "alphazero"
    with fox_train.Tracker(rules, name, out=args.out, seed=args.seed, settings=settings) as run:
        for update in range(1, updates + 1):
            optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - (update - 1) / updates)

            # Search. It gives win chances by [game, action, player], and NaN for an untried action.
            roots = fox_envs.Decisions.of(envs.get_states(), seed=int(rng.integers(2**63)))
            found = torch.from_numpy(mcts.search(roots)[1]).float()
            priors, expected = agent.guide(roots)
            found = torch.where(found.isnan(), expected[:, None], found)

            # The new policy is a small step from the old towards the better actions, so that the
            # luck of single searches averages out.
            slot, legal = (update - 1) % args.window, torch.tensor(now.masks == 1)
            observations[slot], masks[slot] = torch.from_numpy(now.observations), legal
            scores = args.prior_weight * (priors + 1e-20).log() + found[:, :, 0] / args.temperature
            policies[slot] = scores.masked_fill(~legal, -torch.inf).softmax(dim=-1)
            # The highest of noisy values is too high, so take that of the network's own favourite.
            chances[slot] = found[torch.arange(args.num_envs), priors.argmax(dim=-1)]

            # Play. A game that ends is dealt again at once.
            drawn = policies[slot].lerp(legal / legal.sum(dim=-1, keepdim=True), args.random_moves)
            now = envs.step(torch.multinomial(drawn, 1)[:, 0].numpy())

            # Learn.
            agent.train()
            kept = min(update, args.window) * args.num_envs
            for rows in torch.randint(kept, (args.num_minibatches, args.minibatch_size)):
                seen, legal, policy, chance = (
                    each.flatten(0, 1)[rows] for each in (observations, masks, policies, chances)
                )
                logits, wins = agent(seen, legal)
                policy_loss = nn.functional.cross_entropy(logits, policy)
                value_loss = nn.functional.binary_cross_entropy_with_logits(wins, chance)
                optimizer.zero_grad()
                (policy_loss + args.vf_coef * value_loss).backward()
                optimizer.step()
            agent.eval()

            steps = update * args.num_envs
            losses = {"train/policy_loss": policy_loss, "train/value_loss": value_loss}
            run.log(steps, {key: loss.item() for key, loss in losses.items()})
            # Counted back from the last update, so that the finished agent is always recorded.
            if (updates - update) % max(updates // args.evaluations, 1) == 0:
                run.record(steps, agent)

    print(f"{run.evaluation}\nSaved in {run.folder}")
    if not args.no_exact:
        print(exact_score(rules, fox_agents.load_agent(run.folder, rules)))
    return agent


if __name__ == "__main__":
    main()
