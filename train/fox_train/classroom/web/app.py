"""The routes."""

import functools
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from flask import Blueprint, Flask, Response, request, send_file, send_from_directory
from pydantic import Field
from werkzeug.exceptions import HTTPException

from fox_envs import FoxError
from fox_envs.drawing.font import font_file
from fox_envs.settings.validation import Settings, Whole
from fox_train.classroom.match import Match
from fox_train.classroom.record import MAX_RECORD_BYTES, GameRecord
from fox_train.classroom.web import replies
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu, default_seats
from fox_train.classroom.web.tables import Table, Tables

Body = TypeVar("Body", bound=Settings)

# A record's quotes are escaped in a request.
MAX_REQUEST_BYTES = 2 * MAX_RECORD_BYTES
# Few enough to write on a blackboard, and to leave no two games of a class alike.
_SEEDS = 10**9
# Flask would ask the system, and Windows may answer text/plain, which no browser runs.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class _NewGame(Settings):
    rules: str = ""
    seed: Annotated[Whole, Field(ge=0)] | None = None
    #: The text of a record, in place of the rules and the seed.
    record: str | None = None
    seats: list[str] | None = Field(None, max_length=8)
    replaces: str | None = None


class _Change(Settings):
    revision: Whole


class _Move(_Change):
    action: Whole


class _Step(_Change):
    stand_in: str | None = None


def make_app(menu: Menu, guard: Guard) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.before_request(lambda: guard.check(request))
    app.after_request(guard.protect)
    app.add_url_rule("/", "page", lambda: _static_file("index.html"))
    app.add_url_rule("/static/<name>", "static", _static_file)
    app.add_url_rule(
        "/font.ttf", "font", lambda: send_file(font_file(), "font/ttf", max_age=86_400)
    )
    app.register_blueprint(_api(menu), url_prefix="/api")
    app.register_error_handler(FoxError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    return app


def _static_file(name: str) -> Response:
    return send_from_directory("static", name, mimetype=_MEDIA_TYPES.get(Path(name).suffix))


def _api(menu: Menu) -> Blueprint:
    api, tables, lock = Blueprint("api", __name__), Tables(), threading.Lock()

    def route(method: str, path: str) -> Callable[[Callable[..., Any]], None]:
        def register(answer: Callable[..., Any]) -> None:
            @functools.wraps(answer)
            def one_at_a_time(**arguments: str) -> Any:
                # Answers take milliseconds, and agents need not be safe in threads.
                with lock:
                    return answer(*(tables[each] for each in arguments.values()))

            api.add_url_rule(path, view_func=one_at_a_time, methods=[method])

        return register

    @route("GET", "/menu")
    def offers() -> Any:
        return menu.to_dict()

    @route("POST", "/games")
    def start() -> Any:
        wish = _body(_NewGame)
        table = _new_table(menu, wish)
        reply = replies.view(table)
        tables.add(table, wish.replaces)
        return reply, 201

    @route("GET", "/games/<table>")
    def show(table: Table) -> Any:
        return replies.view(table)

    @route("POST", "/games/<table>/move")
    def move(table: Table) -> Any:
        body = _body(_Move)
        table.move(body.revision, body.action)
        return replies.view(table)

    @route("POST", "/games/<table>/step")
    def step(table: Table) -> Any:
        body = _body(_Step)
        table.step(body.revision, body.stand_in)
        return replies.view(table)

    @route("POST", "/games/<table>/undo")
    def undo(table: Table) -> Any:
        table.undo(_body(_Change).revision)
        return replies.view(table)

    @route("GET", "/games/<table>/analysis")
    def analysis(table: Table) -> Any:
        return replies.analysis(table, request.args.get("agent") or None)

    @route("GET", "/games/<table>/record")
    def record(table: Table) -> Any:
        saving = {"Content-Disposition": f"attachment; filename={table.match.rules.game}.json"}
        new_seed = None if table.may_tell_seed else secrets.randbelow(_SEEDS)
        return Response(table.match.record(new_seed).to_json(), 200, saving, "application/json")

    return api


def _new_table(menu: Menu, wish: _NewGame) -> Table:
    if wish.record is None:
        seed = secrets.randbelow(_SEEDS) if wish.seed is None else wish.seed
        match = Match(menu.rules_named(wish.rules), seed)
    else:
        match = Match.of_record(GameRecord.parse(wish.record.removeprefix("\ufeff")))
    seats = default_seats(match.rules) if wish.seats is None else wish.seats
    tells_seed = wish.seed is not None or wish.record is not None
    return Table(match, menu.offer_for(match.rules), seats, tells_seed)


def _body(shape: type[Body]) -> Body:
    try:
        values = request.get_json()
    except RecursionError:
        values = None
    if not isinstance(values, dict):
        raise FoxError("expected a JSON object")
    return shape.from_mapping(values)
