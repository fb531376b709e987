"""The app: the page's files, the routes, and how a refusal is answered."""

from pathlib import Path

from flask import Flask, Response, request, send_file, send_from_directory
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from fox_envs import FoxError
from fox_envs.drawing.font import font_file
from fox_train.classroom.record import MAX_RECORD_BYTES
from fox_train.classroom.web.game_routes import game_routes
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.lesson_routes import lesson_routes
from fox_train.classroom.web.menu import Menu

# A record's quotes are escaped in a request.
MAX_REQUEST_BYTES = 2 * MAX_RECORD_BYTES
# Flask would ask the system, and Windows may answer text/plain, which no browser runs.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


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
    for routes in (game_routes, lesson_routes):
        app.register_blueprint(routes(menu), url_prefix="/api")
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
