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
    versions, semicolon, marker = requirement.partition(";")
    # A line that only sets a cap has no lowest version.
    if lowest := re.search(r">=([^,\s]+)", versions):
        name = re.match(r"[\w.-]+", versions)[0]
        print(f"{name}=={lowest[1]}{semicolon}{marker}")
