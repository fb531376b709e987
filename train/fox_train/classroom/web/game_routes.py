"""The routes for playing."""

import functools
import secrets
from collections.abc import Callable
from typing import Annotated, Any

from flask import Blueprint, Response, request
from pydantic import Field

from fox_envs import FoxError
from fox_envs.settings.validation import Settings, Whole
from fox_train.classroom import compiling
from fox_train.classroom.lessons import LESSONS
from fox_train.classroom.match import Match
from fox_train.classroom.record import GameRecord, reseated
from fox_train.classroom.web import replies
from fox_train.classroom.web.chart import chart
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.requests import body, number
from fox_train.classroom.web.tables import Table, Tables

# Few enough to write on a blackboard, and to leave no two games of a class alike.
_SEEDS = 10**9
_MOST_COMPARED = 6


class _NewGame(Settings):
    rules: str = ""
    options: dict[str, bool | int] = Field(default_factory=dict)
    seed: Annotated[Whole, Field(ge=0)] | None = None
    #: In place of the rules: the text of a record, a game to copy, or a run whose agent may sit.
    record: str | None = None
    copies: str | None = None
    run: str | None = None
    seats: list[str] | None = Field(None, max_length=8)
    replaces: str | None = None


class _Change(Settings):
    revision: Whole


class _Move(_Change):
    action: Whole


class _Step(_Change):
    stand_in: str | None = None


def game_routes(menu: Menu) -> Blueprint:
    api, tables = Blueprint("games", __name__), Tables()

    def at_table(method: str, path: str) -> Callable[[Callable[[Table], Any]], None]:
        def register(answer: Callable[[Table], Any]) -> None:
            @functools.wraps(answer)
            def one_at_a_time(table_id: str) -> Any:
                with (table := tables[table_id]).lock:
                    return answer(table)

            api.add_url_rule(f"/games/<table_id>{path}", view_func=one_at_a_time, methods=[method])

        return register

    @api.get("/menu")
    def whole_menu() -> Any:
        return menu.to_dict()

    @api.get("/status")
    def status() -> Any:
        return {"compiling": compiling.is_compiling()}

    @api.post("/preview")
    def preview() -> Any:
        """What starting this game would give. It changes nothing."""
        return replies.setting(_new_table(menu, tables, body(_NewGame)))

    @api.post("/games")
    def start() -> Any:
        wish = body(_NewGame)
        table = _new_table(menu, tables, wish)
        reply = replies.view(table)
        tables.add(table, wish.replaces)
        return reply, 201

    @at_table("GET", "")
    def show(table: Table) -> Any:
        return replies.view(table, table.match_at(number("move")))

    @at_table("POST", "/move")
    def move(table: Table) -> Any:
        wish = body(_Move)
        tables.make_room_for_a_move(table)
        table.move(wish.revision, wish.action)
        return replies.view(table, is_new=True)

    @at_table("POST", "/step")
    def step(table: Table) -> Any:
        wish = body(_Step)
        tables.make_room_for_a_move(table)
        table.step(wish.revision, wish.stand_in)
        return replies.view(table, is_new=table.revision != wish.revision)

    @at_table("POST", "/undo")
    def undo(table: Table) -> Any:
        table.undo(body(_Change).revision)
        return replies.view(table)

    @api.get("/games/<table_id>/analysis")
    def analysis(table_id: str) -> Any:
        table, names = tables[table_id], list(filter(None, request.args.getlist("agent")))
        if len(names) > _MOST_COMPARED:
            raise FoxError(f"at most {_MOST_COMPARED} agents can be compared")
        # The game can go on while all of this is being made.
        policies, advisor = list(map(table.roster.agent, names)), table.roster.advisor()
        with table.lock:
            whole, chosen = table.match_at(None), table.match_at(number("move"))
        # Read in this order, an ended solve is never shown with the estimates as final.
        progress, values = advisor.progress, advisor.values
        return (
            {"solving": progress}
            | replies.analysis(chosen, advisor, values, policies)
            | chart(table, whole, values)
            | replies.ending(whole, values, table.people)
        )

    @at_table("GET", "/record")
    def record(table: Table) -> Any:
        saving = {"Content-Disposition": f"attachment; filename={table.match.rules.game}.json"}
        new_seed = None if table.may_tell_seed else secrets.randbelow(_SEEDS)
        return Response(table.match.record(new_seed).to_json(), 200, saving, "application/json")

    return api


def _new_table(menu: Menu, tables: Tables, wish: _NewGame) -> Table:
    if wish.copies is not None:
        with (first := tables[wish.copies]).lock:
            return Table(first.match.until(), first.roster, first.seats, first.tells_seed)
    seed = secrets.randbelow(_SEEDS) if wish.seed is None else wish.seed
    if wish.record is not None:
        match = menu.match_of(GameRecord.parse(wish.record.removeprefix("\ufeff")))
    elif wish.run is not None:
        match = Match(LESSONS[menu.trainings[wish.run].plan.lesson].subject.rules, seed)
    else:
        match = Match(menu.rules_named(wish.rules, wish.options), seed)
    roster = menu.roster_for(match.rules)
    if wish.run is not None and wish.record is None:
        roster = roster.with_learner(menu.trainings.as_guest(menu.trainings[wish.run]))
    tells_seed = wish.seed is not None or wish.record is not None
    if wish.seats is not None:
        return Table(match, roster, wish.seats, tells_seed)
    seats, missing = reseated(match.seats, roster.usual_seats, roster.names)
    return Table(match, roster, seats, tells_seed, missing)
