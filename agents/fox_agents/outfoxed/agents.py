"""The record that Outfoxed! registers."""

from pathlib import Path

from fox_agents.game_agents import Estimator, GameAgents
from fox_agents.outfoxed.cautious import Cautious
from fox_agents.outfoxed.forgetful import Forgetful
from fox_agents.outfoxed.mistakes import MISTAKES
from fox_agents.outfoxed.move_features import OutfoxedFeatures
from fox_agents.outfoxed.planner.policy import Planner
from fox_agents.outfoxed.solver.solve import OutfoxedSolver
from fox_agents.outfoxed.values.agent import OutfoxedValues
from fox_agents.outfoxed.values.practice import OutfoxedPractice
from fox_envs.task import Others

AGENTS = GameAgents(
    agents={
        "cautious": lambda rules: Cautious(),
        "planner": Planner,
        "forgetful": lambda rules: Forgetful(),
    },
    descriptions={
        "detective": "A simple script: it goes for the nearest clue until one suspect is possible.",
        "cautious": "Moves at random, but accuses only when it is sure or has no choice.",
        "forgetful": "Turns up every card first, so that it never has to remember a clue.",
        "planner": "Strong: it weighs every route and clue, and plays almost perfectly.",
    },
    baselines=lambda rules: ["forgetful"] * rules.from_memory + ["cautious"],
    strong=["planner"],
    champions=Path(__file__).with_name("champion"),
    solver=OutfoxedSolver,
    estimator=lambda task: Estimator(Planner(task.rules), Others()),
    mistakes=MISTAKES,
    move_features=OutfoxedFeatures,
    values=OutfoxedValues,
    practice=OutfoxedPractice,
)
