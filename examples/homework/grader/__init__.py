"""Marks the homework. `check` marks one function in this process, as in a notebook."""

from grader.marking import check
from grader.races import own_race

__all__ = ["check", "own_race"]
