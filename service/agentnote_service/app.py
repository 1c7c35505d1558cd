"""The Flask application."""

import secrets
from collections.abc import Callable
from datetime import timedelta

from flask import Flask, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from agentnote_core.errors import AgentNoteError
from agentnote_core.settings import Settings
from agentnote_service.api import api_routes
from agentnote_service.gate import Gate
from agentnote_service.results import Results
from agentnote_service.setup import SetupPages
from agentnote_service.webhook import MAX_PAYLOAD_BYTES, webhook_routes
from agentnote_workers.runner import has_due_work
from agentnote_workers.runtime import Runtime


def session_key(settings: Settings) -> str:
    path = settings.data_dir / "session-key"
    if not path.exists():
        settings.write_private(path.name, secrets.token_hex(32))
    return path.read_text()


def create_app(runtime: Runtime, wake: Callable[[], None]) -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=session_key(runtime.settings),
        MAX_CONTENT_LENGTH=MAX_PAYLOAD_BYTES,
        SESSION_COOKIE_NAME="agentnote",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=1),
    )
    app.register_blueprint(webhook_routes(runtime, wake))
    app.register_blueprint(SetupPages(runtime).routes)
    app.register_blueprint(api_routes(Gate(runtime), Results(runtime, wake)))

    @app.get("/")
    def home() -> ResponseReturnValue:
        return redirect("/setup")

    @app.get("/healthz")
    def alive() -> ResponseReturnValue:
        return {"status": "ok"}

    @app.get("/readyz")
    def ready() -> ResponseReturnValue:
        has_due_work(runtime)
        return {"status": "ok"}

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
        is_api = request.path.startswith("/api/")
        body = {"error": error.description} if is_api else render_template("message.html", message=error.description)
        return body, error.code or 500, headers

    @app.errorhandler(AgentNoteError)
    def unavailable(error: AgentNoteError) -> ResponseReturnValue:
        app.logger.error("%s", error)
        return {"error": "the service cannot work just now; `agentnote-app doctor` says why"}, 503

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'self'; frame-ancestors 'none'"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "strict-origin"
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app
