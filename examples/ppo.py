"""Masked PPO in one file, to copy and change. A Tracker gives it a run folder like fox train's.

python examples/ppo.py
python examples/ppo.py --rules outfoxed-memory --gru 64 --steps 12000000 --ent-coef 0.04 \
    --num-minibatches 4

It needs the extras train and onnx. Then try: fox plot FOLDER, or fox serve --agent FOLDER
"""

import argparse
from collections.abc import Sequence

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

import fox_envs
import fox_train

ENV_IDS = {"outfoxed": "fox/Outfoxed-v0", "fleeting-foxes": "fox/FleetingFoxes-v0"}


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--rules", default="fleeting-foxes-duel", help="a preset or a rules file")
    add("--out", help="the run folder, if not the next in runs/")
    add("--seed", type=int, default=0, help="of the weights, the games and the draws")
    add("--steps", type=int, default=3_000_000, help="in all games together")
    add("--gru", type=int, default=0, help="the size of a recurrent state, or 0 for none")
    add("--num-envs", type=int, default=512, help="games at once")
    add("--num-steps", type=int, default=32, help="of each game between updates")
    add("--num-minibatches", type=int, default=8, help="in each epoch")
    add("--update-epochs", type=int, default=2, help="passes over each rollout")
    add("--learning-rate", type=float, default=3e-3, help="it falls evenly to 0")
    add("--gamma", type=float, default=1.0, help="the discount")
    add("--gae-lambda", type=float, default=0.7, help="lower trusts the critic more")
    add("--clip-coef", type=float, default=0.2, help="how far a probability's ratio may move")
    add("--ent-coef", type=float, default=0.005, help="the weight of the entropy bonus")
    add("--vf-coef", type=float, default=0.5, help="the weight of the critic's loss")
    add("--max-grad-norm", type=float, default=0.5, help="longer gradients are scaled down")
    add("--evaluations", type=int, default=10, help="points on the curve")
    return parser.parse_args(arguments)


def linear(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Agent(nn.Module):
    """An actor and a critic. With a GRU, both read its state beside the present observation."""

    def __init__(self, inputs: int, actions: int, gru: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(linear(inputs, 128), nn.ReLU())
        self.actor = nn.Sequential(linear(128 + gru, 64), nn.ReLU(), linear(64, actions, 0.01))
        self.critic = nn.Sequential(linear(128 + gru, 64), nn.ReLU(), linear(64, 1, 1))
        self.gru = nn.GRUCell(128, gru) if gru else None
        if self.gru is not None:
            # The update gate starts nearly shut, so that the state lasts for tens of steps.
            nn.init.constant_(self.gru.bias_hh[gru : 2 * gru], 3)

    def forward(
        self, observations: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """One step of many games: the logits, the values and the next state."""
        features = self.encoder(observations)
        if self.gru is not None:
            state = self.gru(features, state)
            features = torch.cat([features, state], dim=-1)
        return self.actor(features), self.critic(features).squeeze(-1), state

    def replay(self, observations: Tensor, state: Tensor, ended: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and values of a rollout, [step, game], from the state at its start."""
        features = self.encoder(observations)
        if self.gru is not None:
            states = []
            for seen, over in zip(features, ended, strict=True):
                states.append(state := self.gru(seen, state))
                state = state * ~over[:, None]
            features = torch.cat([features, torch.stack(states)], dim=-1)
        return self.actor(features), self.critic(features).squeeze(-1)


def legal_log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    # Finite, because the entropy multiplies it by 0.
    return logits.masked_fill(~masks, -1e8).log_softmax(dim=-1)


def main(arguments: Sequence[str] | None = None) -> Agent:
    args = parse(arguments)
    settings = {
        key: value for key, value in vars(args).items() if key not in ("rules", "out", "seed")
    }
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)

    rules = fox_envs.load_rules(args.rules)
    envs = gym.make_vec(ENV_IDS[rules.game], args.num_envs, rules=rules, autoreset_mode="SameStep")
    seeds = np.random.SeedSequence(args.seed).generate_state(args.num_envs).tolist()
    seen, infos = envs.reset(seed=seeds)
    inputs, action_count = seen.shape[1], infos["action_mask"].shape[1]

    agent = Agent(inputs, action_count, args.gru)
    optimizer = torch.optim.Adam(agent.parameters(), args.learning_rate, eps=1e-5)
    blank = torch.zeros(args.gru) if args.gru else None
    state = torch.zeros(args.num_envs, args.gru)

    shape = args.num_steps, args.num_envs
    observations = torch.zeros(*shape, inputs)
    masks = torch.zeros(*shape, action_count, dtype=torch.bool)
    actions = torch.zeros(*shape, 1, dtype=torch.long)
    ended = torch.zeros(shape, dtype=torch.bool)
    log_probs, values, rewards, advantages = torch.zeros(4, *shape)
    updates = max(args.steps // ended.numel(), 1)

    name = "ppo-gru" if args.gru else "ppo"
    with fox_train.Tracker(rules, name, out=args.out, seed=args.seed, settings=settings) as run:
        for update in range(1, updates + 1):
            optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - (update - 1) / updates)

            # Play. A game that ends is dealt again in the same step, and its state is wiped.
            first_state = state
            with torch.no_grad():
                for step in range(args.num_steps):
                    observations[step] = torch.from_numpy(seen)
                    masks[step] = torch.from_numpy(infos["action_mask"])
                    logits, values[step], state = agent(observations[step], state)
                    policy = legal_log_softmax(logits, masks[step])
                    totals = policy.softmax(dim=-1).cumsum(dim=-1)
                    luck = (1 - torch.rand(args.num_envs, 1)) * totals[:, -1:]
                    actions[step] = torch.searchsorted(totals, luck)
                    log_probs[step] = policy.gather(-1, actions[step]).squeeze(-1)
                    seen, reward, terminated, truncated, infos = envs.step(
                        actions[step, :, 0].numpy()
                    )
                    rewards[step] = torch.from_numpy(reward)
                    # Only max_turns truncates, and a game that reaches it is worth its reward of 0.
                    ended[step] = torch.from_numpy(terminated | truncated)
                    state = state * ~ended[step, :, None]
                _, next_value, _ = agent(torch.from_numpy(seen), state)

            # Estimate each action's advantage (GAE).
            running = torch.zeros(args.num_envs)
            for step in reversed(range(args.num_steps)):
                discount = args.gamma * ~ended[step]
                surprise = rewards[step] + discount * next_value - values[step]
                advantages[step] = running = surprise + discount * args.gae_lambda * running
                next_value = values[step]
            returns = advantages + values

            # Learn. A minibatch holds all the steps of some games, for the GRU to replay.
            for _ in range(args.update_epochs):
                for games in torch.randperm(args.num_envs).chunk(args.num_minibatches):
                    logits, value = agent.replay(
                        observations[:, games], first_state[games], ended[:, games]
                    )
                    policy = legal_log_softmax(logits, masks[:, games])
                    chosen = policy.gather(-1, actions[:, games]).squeeze(-1)
                    ratio = (chosen - log_probs[:, games]).exp()
                    clipped = ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
                    gain = advantages[:, games]
                    gain = (gain - gain.mean()) / (gain.std() + 1e-8)
                    policy_loss = -torch.min(gain * ratio, gain * clipped).mean()
                    value_loss = (value - returns[:, games]).square().mean()
                    entropy = -(policy.softmax(dim=-1) * policy).sum(dim=-1).mean()
                    loss = policy_loss + args.vf_coef * value_loss - args.ent_coef * entropy

                    optimizer.zero_grad()
                    loss.backward()
                    nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)
                    optimizer.step()

            steps = update * ended.numel()
            run.log(steps, {"train/value_loss": value_loss.item(), "train/entropy": entropy.item()})
            # Counted back from the last update, so that the finished agent is always recorded.
            if (updates - update) % max(updates // args.evaluations, 1) == 0:
                run.record(steps, fox_train.to_onnx(agent, rules, state=blank))

    envs.close()
    print(f"{run.evaluation}\nSaved in {run.folder}")
    return agent


if __name__ == "__main__":
    main()
