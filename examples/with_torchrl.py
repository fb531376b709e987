"""PPO from TorchRL's parts, with masks. It needs `pip install torchrl`.

python examples/with_torchrl.py [RULES]
"""

import sys
from typing import Any

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import GymWrapper, SerialEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from fox_envs import ObserveMask, load_rules
from fox_train import evaluate

IDS = {"outfoxed": "fox/Outfoxed-v0", "fleeting-foxes": "fox/FleetingFoxes-v0"}


def main(rules: str = "outfoxed-mini") -> float:
    def make_env() -> Any:
        # An illegal move stops the training.
        env = gym.make(IDS[load_rules(rules).game], rules=rules, illegal="raise")
        return GymWrapper(ObserveMask(env), categorical_action_encoding=True)

    torch.manual_seed(0)
    envs = SerialEnv(16, make_env)
    envs.set_seed(0)
    inputs, actions = envs.observation_spec["observation"].shape[-1], envs.action_spec.n
    network, values = (MLP(inputs, outputs, num_cells=[64]) for outputs in (actions, 1))
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(network, ["observation"], ["logits"]),
            TensorDictModule(torch.Tensor.bool, ["action_mask"], ["mask"]),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
        default_interaction_type="random",
    )
    critic = ValueOperator(values)
    advantage = GAE(gamma=1.0, lmbda=0.7, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimiser = torch.optim.Adam(loss.parameters(), 3e-3)

    for _ in range(20):
        with torch.no_grad():
            steps = advantage(envs.rollout(96, actor, break_when_any_done=False)).reshape(-1)
        for rows in torch.cat([torch.randperm(len(steps)) for _ in range(4)]).view(-1, 256):
            terms = loss(steps[rows])
            optimiser.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimiser.step()

    def torchrl_ppo(observation: Any, mask: Any) -> int:
        logits = network(torch.tensor(observation))
        return int(logits.masked_fill(torch.tensor(mask) == 0, -torch.inf).argmax())

    print(evaluation := evaluate(rules, [torchrl_ppo, "random"], games=5000))
    return evaluation.results[0].win_rate


if __name__ == "__main__":
    main(*sys.argv[1:])
