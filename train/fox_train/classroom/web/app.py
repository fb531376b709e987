"""The routes."""

import functools
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from flask import Blueprint, Flask, Response, request, send_file, send_from_directory
from pydantic import Field
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware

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
    # Some proxies take their path off a request, and others leave it on.
    prefixes = {proxy.path: app.wsgi_app for proxy in guard.proxies if proxy.path}
    app.wsgi_app = DispatcherMiddleware(app.wsgi_app, prefixes)  # type: ignore[method-assign, arg-type]
    return app


def _static_file(name: str) -> Response:
    return send_from_directory("static", name, mimetype=_MEDIA_TYPES.get(Path(name).suffix))


def _api(menu: Menu) -> Blueprint:
    api, tables = Blueprint("api", __name__), Tables()

    def at_table(method: str, path: str) -> Callable[[Callable[[Table], Any]], None]:
        def register(answer: Callable[[Table], Any]) -> None:
            @functools.wraps(answer)
            def one_at_a_time(table_id: str) -> Any:
                with (table := tables[table_id]).lock:
                    return answer(table)

            api.add_url_rule(f"/games/<table_id>{path}", view_func=one_at_a_time, methods=[method])

        return register

    @api.get("/menu")
    def offers() -> Any:
        return menu.to_dict()

    @api.post("/games")
    def start() -> Any:
        wish = _body(_NewGame)
        table = _new_table(menu, wish)
        reply = replies.view(table)
        tables.add(table, wish.replaces)
        return reply, 201

    @at_table("GET", "")
    def show(table: Table) -> Any:
        return replies.view(table)

    @at_table("POST", "/move")
    def move(table: Table) -> Any:
        body = _body(_Move)
        tables.make_room_for_a_move(table)
        table.move(body.revision, body.action)
        return replies.view(table)

    @at_table("POST", "/step")
    def step(table: Table) -> Any:
        body = _body(_Step)
        tables.make_room_for_a_move(table)
        table.step(body.revision, body.stand_in)
        return replies.view(table)

    @at_table("POST", "/undo")
    def undo(table: Table) -> Any:
        table.undo(_body(_Change).revision)
        return replies.view(table)

    @api.get("/games/<table_id>/analysis")
    def analysis(table_id: str) -> Any:
        table, name = tables[table_id], request.args.get("agent")
        # The game can go on while these are being made.
        policy, advisor = table.offer.agent(name) if name else None, table.offer.advisor()
        with table.lock:
            return replies.analysis(table, advisor, policy)

    @at_table("GET", "/record")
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
        match = menu.match_of(GameRecord.parse(wish.record.removeprefix("\ufeff")))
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
