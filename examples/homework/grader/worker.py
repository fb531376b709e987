"""The process that runs a student's file. It gets arguments and gives back numbers, never marks.

It is run as a script, and cannot import the rest of the grader.
"""

import __future__

import ast
import io
import json
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable
from importlib.util import decode_source
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import psutil

FILE = "answers.py"
UNANSWERED = "Not answered yet."
MOST_NUMBERS, MOST_CHARACTERS = 1_000_000, 500

#: Either `value` or `error`, and perhaps `printed`.
Reply = dict[str, Any]


def attempt(function: Callable[..., Any], arguments: bytes) -> Reply:
    try:
        result = function(*pickle.loads(arguments))
    except NotImplementedError:
        return {"error": UNANSWERED}
    except (Exception, SystemExit) as error:
        return {"error": f"Your code raised {described(error, function)}"}
    if result is None:
        return {"error": "Your function returned None. Is its `return` missing?"}
    try:
        numbers = np.asarray(result, dtype=float)
    except (TypeError, ValueError):
        return {"error": f"Return one array of numbers, which this {type(result).__name__} is not."}
    if numbers.size > MOST_NUMBERS:
        return {"error": f"You returned {numbers.size:,} numbers, which is far too many."}
    return {"value": numbers.tolist()}


def described(error: BaseException, function: object = None) -> str:
    """The error, and the student's own line that led to it."""
    file = getattr(getattr(function, "__code__", None), "co_filename", FILE)
    own = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
    where = f", at line {own[-1].lineno}: {own[-1].line}" if own else ""
    return f"{type(error).__name__}({str(error)[:MOST_CHARACTERS]}){where}"


class Beginning(io.StringIO):
    """Keeps only the first things printed."""

    def write(self, text: str) -> int:
        super().write(text[: MOST_CHARACTERS - self.tell()])
        return len(text)


def is_text(source: bytes) -> bool:
    try:
        return "\0" not in decode_source(source)
    except (SyntaxError, ValueError, LookupError):
        return False


def load(module: ModuleType) -> Reply:
    """Runs the file a statement at a time, so that one which fails does not cost the others."""
    source = Path(FILE).read_bytes()
    try:
        statements = ast.parse(source, FILE).body
    except (SyntaxError, ValueError) as error:
        advice = "" if is_text(source) else " It must be saved as UTF-8 text."
        return {"error": f"Python cannot read it: {error}.{advice}"}
    flags = __future__.annotations.compiler_flag
    for statement in statements:
        try:
            exec(compile(ast.Module([statement], []), FILE, "exec", flags), vars(module))
        except (Exception, SystemExit) as error:
            print(f"[Skipped: {described(error)}]")
    return {"value": 0}


def end_with(grader: psutil.Process) -> None:
    while grader.is_running():
        time.sleep(1)
    os._exit(1)


def main(post: Path, name: str, grader: int) -> None:
    """Answers the files 1.call, 2.call and so on. 0.reply says whether the file has loaded."""
    threading.Thread(target=end_with, args=[psutil.Process(grader)], daemon=True).start()
    sys.stdout = sys.stderr = printed = Beginning()
    sys.modules["answers"] = module = ModuleType("answers")
    module.__file__, sys.argv = FILE, [FILE]
    reply = load(module)
    for number in count():
        (post / "draft").write_text(json.dumps(reply | {"printed": printed.getvalue()}))
        (post / "draft").rename(post / f"{number}.reply")
        while not (call := post / f"{number + 1}.call").exists():
            time.sleep(0.002)
        if callable(function := getattr(module, name, None)):
            reply = attempt(function, call.read_bytes())
        else:
            reply = {"error": f"Your file has no function {name}."}


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
