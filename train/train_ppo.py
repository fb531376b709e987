"""Train MaskablePPO on a preset, and compare it with random play.

python train/train_ppo.py [RULES] [STEPS] [WEIGHTS_FILE]
"""

import sys
from pathlib import Path

from fox_agents import save_weights
from fox_train import FastMaskablePPO, FoxVecEnv, evaluate, to_network


def main(rules: str = "outfoxed-mini", steps: str = "200000", out: str = "ppo.safetensors") -> None:
    if Path(out).exists():
        sys.exit(f"{out} exists; name another file")
    model = FastMaskablePPO(
        "MlpPolicy",
        FoxVecEnv(rules, num_envs=256),
        n_steps=32,
        batch_size=1024,
        n_epochs=2,
        learning_rate=2e-3,
        gamma=1.0,  # discounting would reward an early guess
        gae_lambda=0.8,
        ent_coef=0.005,
        seed=0,
        device="cpu",
    )
    model.learn(int(steps))
    print(evaluate(rules, [model, "random"]))
    save_weights(to_network(model, rules), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
