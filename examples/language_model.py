"""A small chat model plays in words, and is scored against perfect play.

python examples/language_model.py
python examples/language_model.py --model path/to/folder --rules outfoxed-mini --games 200
"""

import argparse
import re
from collections.abc import Callable
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

import fox_envs
import fox_train


def chat(model: str) -> Callable[[str], str]:
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForCausalLM.from_pretrained(model, dtype="float32")

    def reply(prompt: str) -> str:
        """So small a model keeps to no format, so it only completes an answer that is listed."""
        messages = [
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": "Answer:"},
        ]
        given = tokenizer.apply_chat_template(
            messages, continue_final_message=True, return_dict=True, return_tensors="pt"
        )
        start = given["input_ids"].shape[1]
        numbers = re.findall(r"^(\d+)\. ", prompt.rpartition("Legal moves:")[2], re.MULTILINE)
        answers = [
            [*tokenizer.encode(f" {number}", add_special_tokens=False), tokenizer.eos_token_id]
            for number in numbers
        ]

        def may_follow(_: int, tokens: Any) -> list[int]:
            said = tokens[start:].tolist()
            return [each[len(said)] for each in answers if each[: len(said)] == said]

        (tokens,) = network.generate(
            **given, max_new_tokens=8, do_sample=False, prefix_allowed_tokens_fn=may_follow
        )
        return f"Answer:{tokenizer.decode(tokens[start:], skip_special_tokens=True)}"

    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub name or a folder")
    add("--rules", nargs="+", default=["fleeting-foxes-mini"])
    add("--games", type=int, default=20)
    args = parser.parse_args()

    agent = fox_envs.TextPolicy(chat(args.model), name=args.model.split("/")[-1], events=4)
    for rules in args.rules:
        print(fox_train.evaluate(rules, [agent, "random"], games=args.games, progress=True))


if __name__ == "__main__":
    main()
