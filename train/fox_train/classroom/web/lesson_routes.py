"""The routes for watching an agent learn."""

import secrets
from typing import Annotated, Any

from flask import Blueprint
from pydantic import Field

from fox_agents import ValuePolicy
from fox_envs import FoxError
from fox_envs.catalog import load_game
from fox_envs.settings.validation import Settings, Whole
from fox_envs.text.move_names import in_words
from fox_train.classroom import advice
from fox_train.classroom.lessons import LESSONS, Lesson, LessonSettings, positions
from fox_train.classroom.match import Match
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.replies import panels
from fox_train.classroom.web.requests import body, number
from fox_train.classroom.web.roster import using


class _NewRun(Settings):
    lesson: str
    exploration: Annotated[float, Field(ge=0, le=1)]
    step_size: float
    seed: Annotated[Whole, Field(ge=0, lt=1 << 62)] | None = None


def lesson_routes(menu: Menu) -> Blueprint:
    api, trainings = Blueprint("lessons", __name__), menu.trainings

    @api.get("/lessons")
    def listed() -> Any:
        return {
            "lessons": [
                {
                    "name": name,
                    "title": lesson.title,
                    "description": lesson.description,
                    "steps": lesson.recipe["steps"],
                    "games": lesson.recipe["curve_games"],
                    "exploration": lesson.recipe["exploration"],
                    "step_size": lesson.recipe[lesson.step_key],
                    "step_sizes": lesson.step_sizes,
                }
                for name, lesson in LESSONS.items()
            ]
        }

    @api.get("/lessons/<name>")
    def yardsticks(name: str) -> Any:
        """What a run is measured against. While `solving`, the values are estimates."""
        lesson = _lesson(name)
        advisor, script = menu.roster_for(lesson.rules).advisor(), trainings.prepare(name)
        progress, values, solution = advisor.progress, advisor.values, advisor.solution
        return {
            "script": {"name": load_game(lesson.rules).baseline, "win_rate": script},
            "perfect": solution and solution.value,
            "solving": progress,
            "exact": values.exact,
            "positions": [_position(match, values) for match in positions(lesson.preset)],
        }

    @api.post("/runs")
    def start() -> Any:
        wish = body(_NewRun)
        least, *_, most = _lesson(wish.lesson).step_sizes
        if not least <= wish.step_size <= most:
            raise FoxError(f"step_size should be from {least:g} to {most:g}")
        seed = secrets.randbits(62) if wish.seed is None else wish.seed
        return trainings.start(
            LessonSettings(wish.lesson, wish.exploration, wish.step_size, seed)
        ).to_dict(), 201

    @api.get("/runs/<run_id>")
    def show(run_id: str) -> Any:
        return trainings[run_id].to_dict(number("known") or 0)

    @api.post("/runs/<run_id>/<any(pause, resume, reset):verb>")
    def control(run_id: str, verb: str) -> Any:
        body(Settings)
        controls = {"pause": trainings.pause, "resume": trainings.resume, "reset": trainings.remove}
        controls[verb](run := trainings[run_id])
        return run.to_dict()

    return api


def _lesson(name: str) -> Lesson:
    if name not in LESSONS:
        raise FoxError(f"no lesson named {name[:80]!r} is on offer")
    return LESSONS[name]


def _position(match: Match, values: ValuePolicy) -> dict[str, Any]:
    state = match.state
    with using(values):
        chances, _ = advice.move_values(match, values)
    return {
        "panels": panels(state.scene()),
        "moves": [
            {"words": in_words(state, action), "win_chance": float(chances[action].clip(0, 1))}
            for action in state.legal_actions()
        ],
    }
