"""Self-play PPO in one file: one network holds every seat, and learns from all of them.

python examples/self_play_ppo.py
python examples/self_play_ppo.py --rules outfoxed

It needs the extras train and onnx. It ends with a comparison against the game's scripted players.
"""

import argparse
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

import fox_envs
import fox_train


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--rules", default="fleeting-foxes-duel", help="a preset or a rules file, of either game")
    add("--out", help="the run folder, if not the next in runs/")
    add("--seed", type=int, default=0, help="of the weights, the games and the draws")
    add("--steps", type=int, default=3_000_000, help="of all seats in all games together")
    add("--num-envs", type=int, default=512, help="games at once")
    add("--num-steps", type=int, default=32, help="of each game between updates")
    add("--num-minibatches", type=int, default=8, help="in each epoch")
    add("--update-epochs", type=int, default=2, help="passes over each rollout")
    add("--learning-rate", type=float, default=3e-3, help="it falls evenly to 0")
    add("--gae-lambda", type=float, default=0.7, help="lower trusts the critic more")
    add("--clip-coef", type=float, default=0.2, help="how far a probability's ratio may move")
    add("--ent-coef", type=float, default=0.01, help="the weight of the entropy bonus")
    add("--evaluations", type=int, default=10, help="points on the curve")
    return parser.parse_args(arguments)


class Agent(nn.Module):
    """The critic values every seat, because a rollout stops while all but one are waiting."""

    def __init__(self, inputs: int, actions: int, players: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(inputs, 128), nn.ReLU())
        self.actor = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, actions))
        self.critic = nn.Sequential(nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, players))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probabilities, and the values: the viewer's first, then in turn order."""
        features = self.encoder(observations)
        # Finite, because the entropy multiplies it by 0.
        logits = self.actor(features).masked_fill(~masks, -1e8)
        return logits.log_softmax(dim=-1), self.critic(features)


def by_seat(values: Tensor, viewers: Tensor) -> Tensor:
    """The critic's values, turned so that seat 0 comes first."""
    players = values.shape[-1]
    return values.gather(-1, (torch.arange(players) - viewers[..., None]) % players)


def lambda_returns(
    values: Tensor, seats: Tensor, ended: Tensor, payoffs: Tensor, ahead: Tensor, gae_lambda: float
) -> Tensor:
    """What each seat can expect after each step, by [step, game, seat], with no discount.

    A seat's return runs along its own decisions and skips the others'. So it gets its payoff also
    when the game ends on another's turn. `ahead` has the values where the rollout stops.
    """
    returns = torch.empty_like(values)
    for step in reversed(range(len(values))):
        returns[step] = ahead = torch.where(ended[step, :, None], payoffs[step], ahead)
        moved = seats[step, :, None] == torch.arange(values.shape[-1])
        ahead = torch.where(moved, values[step].lerp(ahead, gae_lambda), ahead)
    return returns


def main(arguments: Sequence[str] | None = None) -> Agent:
    args = parse(arguments)
    aside = "rules", "out", "seed"
    settings = {key: value for key, value in vars(args).items() if key not in aside}
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)

    envs = fox_envs.MultiAgentVectorEnv(args.rules, args.num_envs, illegal="raise")
    now = envs.reset(seed=np.random.SeedSequence(args.seed).generate_state(args.num_envs).tolist())
    rules, inputs, action_count = envs.rules, now.observations.shape[1], now.masks.shape[1]
    agent = Agent(inputs, action_count, rules.players)
    optimizer = torch.optim.Adam(agent.parameters(), args.learning_rate, eps=1e-5)

    def worth(seen: np.ndarray, viewers: np.ndarray) -> Tensor:
        return by_seat(agent.critic(agent.encoder(torch.tensor(seen))), torch.tensor(viewers))

    shape = args.num_steps, args.num_envs
    observations = torch.zeros(*shape, inputs)
    masks = torch.zeros(*shape, action_count, dtype=torch.bool)
    seats, actions = torch.zeros(2, *shape, dtype=torch.long)
    ended, log_probs = torch.zeros(shape, dtype=torch.bool), torch.zeros(shape)
    values, payoffs = torch.zeros(2, *shape, rules.players)
    updates = max(args.steps // ended.numel(), 1)

    name = "self-play-ppo"
    with fox_train.Tracker(rules, name, out=args.out, seed=args.seed, settings=settings) as run:
        for update in range(1, updates + 1):
            optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - (update - 1) / updates)

            # Play. Each game has its own seat to move, and one that ends is dealt again at once.
            with torch.no_grad():
                for step in range(args.num_steps):
                    observations[step] = torch.from_numpy(now.observations)
                    masks[step], seats[step] = torch.tensor(now.masks), torch.tensor(now.seats)
                    policy, value = agent(observations[step], masks[step])
                    chosen = torch.multinomial(policy.exp(), 1)
                    actions[step], log_probs[step] = chosen[:, 0], policy.gather(1, chosen)[:, 0]
                    values[step] = by_seat(value, seats[step])
                    now = envs.step(actions[step].numpy())
                    ended[step] = torch.from_numpy(now.terminated | now.truncated)
                    payoffs[step] = torch.from_numpy(now.rewards)
                    # A game that max_turns cut short is worth what its last position was.
                    if (cut := now.truncated).any():
                        final = now.final_observations[cut], now.final_seats[cut]
                        payoffs[step, torch.from_numpy(cut)] += worth(*final)
                ahead = worth(now.observations, now.seats)

            # An action's advantage (GAE) is that of the seat which took it.
            returns = lambda_returns(values, seats, ended, payoffs, ahead, args.gae_lambda)
            advantages = (returns - values).gather(-1, seats[..., None]).squeeze(-1)

            # Learn from all seats' decisions together.
            rollout = observations, masks, seats, actions, log_probs, returns, advantages
            for _ in range(args.update_epochs):
                for rows in torch.randperm(ended.numel()).chunk(args.num_minibatches):
                    seen, legal, movers, taken, before, target, gain = (
                        each.flatten(0, 1)[rows] for each in rollout
                    )
                    policy, value = agent(seen, legal)
                    ratio = (policy.gather(1, taken[:, None])[:, 0] - before).exp()
                    clipped = ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
                    gain = (gain - gain.mean()) / (gain.std(correction=0) + 1e-8)
                    policy_loss = -torch.min(gain * ratio, gain * clipped).mean()
                    value_loss = (by_seat(value, movers) - target).square().mean()
                    entropy = -(policy.exp() * policy).sum(dim=-1).mean()

                    optimizer.zero_grad()
                    (policy_loss + 0.5 * value_loss - args.ent_coef * entropy).backward()
                    nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                    optimizer.step()

            steps = update * ended.numel()
            run.log(steps, {"train/value_loss": value_loss.item(), "train/entropy": entropy.item()})
            # Counted back from the last update, so that the finished agent is always recorded.
            if (updates - update) % max(updates // args.evaluations, 1) == 0:
                run.record(steps, agent)

    print(f"{run.evaluation}\nSaved in {run.folder}")
    return agent


if __name__ == "__main__":
    main()
