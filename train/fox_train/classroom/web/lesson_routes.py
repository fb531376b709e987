"""The routes for watching an agent learn."""

import secrets
from typing import Annotated, Any

from flask import Blueprint, request
from pydantic import Field

from fox_agents import ValuePolicy
from fox_envs import FoxError
from fox_envs.catalog import load_game
from fox_envs.engine.records import first_record
from fox_envs.settings.validation import Settings, Whole
from fox_envs.text.move_names import in_words
from fox_train.classroom import advice
from fox_train.classroom.learning import RunSpec
from fox_train.classroom.lessons import LESSONS, Lesson, RunSettings, positions
from fox_train.classroom.match import Match
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.replies import panels
from fox_train.classroom.web.requests import body, number
from fox_train.classroom.web.roster import using

_Token = Annotated[str, Field(min_length=1, max_length=64)]


class _NewRun(Settings):
    #: A secret that the browser drew. Whoever knows it sees its runs.
    browser: _Token
    #: Makes the request safe to repeat.
    once: _Token | None = None
    lesson: str
    exploration: Annotated[float, Field(ge=0, le=1)]
    step_size: float
    decays: bool = True
    seed: Annotated[Whole, Field(ge=0, lt=1 << 62)] | None = None


def lesson_routes(menu: Menu) -> Blueprint:
    api, trainings = Blueprint("lessons", __name__), menu.trainings

    @api.get("/lessons")
    def listed() -> Any:
        return {"lessons": [_listing(name, lesson) for name, lesson in LESSONS.items()]}

    @api.get("/lessons/<name>")
    def yardsticks(name: str) -> Any:
        """What a run is measured against. While `solving`, the values are estimates."""
        rules = _lesson(name).subject.rules
        advisor, script = menu.roster_for(rules).advisor(), trainings.prepare(name)
        progress, values, solution = advisor.progress, advisor.values, advisor.solution
        return {
            "script": {"name": load_game(rules).baseline, "win_rate": script},
            "perfect": solution and solution.value,
            "solving": progress,
            "exact": values.exact,
            "positions": [_position(match, values) for match in positions(name)],
        }

    @api.post("/runs")
    def start() -> Any:
        wish = body(_NewRun)
        subject = _lesson(wish.lesson).subject
        least, *_, most = subject.step_sizes
        if not least <= wish.step_size <= most:
            raise FoxError(f"step_size should be from {least:g} to {most:g}")
        if not wish.decays and subject.without_decay is None:
            raise FoxError("this learner's step size always decays")
        seed = secrets.randbits(62) if wish.seed is None else wish.seed
        settings = RunSettings(wish.exploration, wish.step_size, wish.decays)
        plan = RunSpec(wish.lesson, settings, seed)
        return {"id": trainings.start(wish.browser, plan, wish.once).id}, 201

    @api.get("/runs")
    def show() -> Any:
        """The address names the `browser`, and by each run's id how many points it has."""
        return trainings.seen_from(request.args.get("browser", ""), number)

    @api.post("/runs/<run_id>/<any(pause, resume, remove):verb>")
    def control(run_id: str, verb: str) -> Any:
        body(Settings)
        getattr(trainings, verb)(run_id)
        return {}

    return api


def _lesson(name: str) -> Lesson:
    if name not in LESSONS:
        raise FoxError(f"no lesson named {name[:80]!r} is on offer")
    return LESSONS[name]


def _listing(name: str, lesson: Lesson) -> dict[str, Any]:
    subject, game = lesson.subject, load_game(lesson.subject.rules)
    return {
        "name": name,
        "title": lesson.title,
        "experiment": [settings._asdict() for settings in lesson.experiment],
        "look_for": lesson.look_for,
        "heading": subject.heading,
        "description": subject.description,
        "steps": subject.recipe["steps"],
        "games": subject.recipe["curve_games"],
        "step_sizes": subject.step_sizes,
        "decay_in_words": subject.decay_in_words,
        "always_decays": subject.without_decay is None,
        "game": game.title,
        "rules_in_words": list(game.rules_for_people()),
    }


def _position(match: Match, values: ValuePolicy) -> dict[str, Any]:
    state = match.state
    with using(values):
        chances, _ = advice.move_values(match, values)
    return {
        "panels": panels(state.scene()),
        "deductions": state.game.deductions(first_record(state.record)),
        "whose": "the team's" if state.game.cooperative else f"player {state.player}'s",
        "moves": [
            {"words": in_words(state, action), "win_chance": float(chances[action].clip(0, 1))}
            for action in state.legal_actions()
        ],
    }
