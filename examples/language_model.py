"""A small chat model plays in words, and is scored against perfect play.

python examples/language_model.py
python examples/language_model.py --model path/to/folder --rules outfoxed-mini --games 200
"""

import argparse
from collections.abc import Callable

from transformers import pipeline

import fox_envs
import fox_train


def chat(model: str) -> Callable[[str], str]:
    generate = pipeline("text-generation", model, dtype="float32")

    def reply(prompt: str) -> str:
        # With its reply begun for it, a model needs only three more tokens.
        begun = {"role": "assistant", "content": "Answer: number"}
        messages = [{"role": "user", "content": prompt}, begun]
        (output,) = generate(messages, max_new_tokens=3, do_sample=False)
        text: str = output["generated_text"][-1]["content"]
        return text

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
