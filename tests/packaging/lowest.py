"""Print the lowest declared version of each dependency, as constraints for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + [
    each for extra in extras.keys() - {"test", "dev"} for each in extras[extra]
]:
    print(re.sub(r"\[.*\]", "", requirement).replace(">=", "=="))
