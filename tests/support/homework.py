"""The homework's folder and solutions. Importing this lets a test import `grader`."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HANDOUT = ROOT / "examples" / "homework"
SOLUTION = (ROOT / "solutions" / "homework_answers.py").read_text(encoding="utf-8")

sys.path.append(str(HANDOUT))
