"""GRPO with TRL on puzzles, whose reward is the exact advantage of the move in each reply.

python examples/grpo.py
python examples/grpo.py --model path/to/folder --layers 30 --minutes 600 --held-out 600
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

import fox_envs
import fox_train

REPLY_TOKENS, GROUP = 12, 4


def advantage(completions: list[Any], moves: list[Any], **_: Any) -> list[float]:
    """TRL hands a reward function the dataset's other columns."""
    pairs = zip(moves, completions, strict=True)
    return [fox_envs.score_reply({"moves": each}, said[-1]["content"]) for each, said in pairs]


def as_chat(prompt: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": prompt}]


def held_out_score(network: Any, tokenizer: Any, count: int, out: Path) -> Any:
    def reply(prompt: str) -> str:
        given = tokenizer.apply_chat_template(
            as_chat(prompt), add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(network.device)
        (tokens,) = network.generate(
            **given, max_new_tokens=REPLY_TOKENS, do_sample=False, use_cache=True
        )
        return str(tokenizer.decode(tokens[given["input_ids"].shape[1] :], True))

    network.eval()
    agent = fox_envs.TextPolicy(reply, name=out.name, retries=0)
    puzzles = fox_train.puzzles("standard", count)
    print(scores := fox_train.score_puzzles(puzzles, agent, scripts=False, out=out, progress=True))
    return scores.to_dict()["results"][0]


class TimeLimit(TrainerCallback):  # type: ignore[misc]
    def __init__(self, minutes: float) -> None:
        self.end = time.monotonic() + 60 * minutes

    def on_step_end(self, *arguments: Any, **_: Any) -> None:
        arguments[2].should_training_stop |= time.monotonic() > self.end


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub name or a folder")
    add("--minutes", type=float, default=20, help="of training")
    add("--layers", type=int, default=4, help="how many of the last ones learn")
    add("--puzzles", type=int, default=500, help="to train on, from each family")
    add("--held-out", type=int, default=200, help="how many of the standard puzzles score it")
    add("--out", type=Path, default=Path("runs/grpo"), help="a new folder")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists; choose a new --out")

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    network = AutoModelForCausalLM.from_pretrained(args.model, dtype="float32")
    network.requires_grad_(False)
    network.model.layers[-args.layers :].requires_grad_(True)
    before = held_out_score(network, tokenizer, args.held_out, args.out / "before")

    rows = [
        {"prompt": as_chat(puzzle["prompt"]), "moves": puzzle["moves"]}
        for split in ("race-tracks:train", "outfoxed-boards:train")
        for puzzle in fox_train.puzzles(split, args.puzzles, progress=True)
    ]
    settings = GRPOConfig(
        output_dir=str(args.out),
        # By default each group is scaled to one spread, which would weigh a slip like a blunder.
        scale_rewards="none",
        num_generations=GROUP,
        per_device_train_batch_size=GROUP,
        max_completion_length=REPLY_TOKENS,
        temperature=0.6,  # any hotter, and so small a model seldom keeps to the format
        learning_rate=2e-5,
        lr_scheduler_type="constant",
        activation_checkpointing=False,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        model=network,
        processing_class=tokenizer,
        reward_funcs=advantage,
        train_dataset=Dataset.from_list(rows),
        args=settings,
        callbacks=[TimeLimit(args.minutes)],
    )
    steps = trainer.train().global_step
    trainer.save_model(str(args.out / "model"))

    after = held_out_score(network, tokenizer, args.held_out, args.out / "after")
    figures = {"minutes": args.minutes, "steps": steps, "before": before, "after": after}
    (args.out / "scores.json").write_text(json.dumps(figures, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main()
