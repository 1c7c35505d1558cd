"""The Flask application."""

import secrets
from collections.abc import Callable
from datetime import timedelta

from flask import Flask, Response

from agentnote_core.settings import Settings
from agentnote_service.allowance import Allowance
from agentnote_service.api import api_routes
from agentnote_service.dashboard.changes import ChangePages
from agentnote_service.dashboard.diffs import Diffs
from agentnote_service.dashboard.lists import list_pages
from agentnote_service.dashboard.model_pages import add_model_pages
from agentnote_service.dashboard.templating import prepare_templates
from agentnote_service.explanations import Explanations
from agentnote_service.failures import answer_failures
from agentnote_service.gate import Gate
from agentnote_service.monitoring import monitoring_routes
from agentnote_service.origins import Origins
from agentnote_service.results import Results
from agentnote_service.sessions import Sessions
from agentnote_service.setup import SetupPages
from agentnote_service.webhook import MAX_PAYLOAD_BYTES, webhook_routes
from agentnote_workers.runtime import Runtime

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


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
        SEND_FILE_MAX_AGE_DEFAULT=timedelta(days=7),
        SESSION_COOKIE_NAME="agentnote",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=1),
    )
    app.register_blueprint(webhook_routes(runtime, wake))
    app.register_blueprint(monitoring_routes(runtime))
    app.register_blueprint(SetupPages(runtime).routes)
    sessions, allowance = Sessions(runtime), Allowance(runtime)
    gate, results, origins = Gate(runtime, sessions), Results(runtime, wake), Origins(runtime, allowance)
    explanations = Explanations(runtime, results)
    changes = ChangePages(runtime, gate, results, origins, Diffs(allowance), explanations)
    add_model_pages(changes, explanations)
    app.register_blueprint(sessions.routes)
    app.register_blueprint(api_routes(gate, results, origins, explanations))
    app.register_blueprint(list_pages(runtime, gate))
    app.register_blueprint(changes.routes)
    prepare_templates(app, runtime, sessions)
    answer_failures(app)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = f"{_POLICY}; form-action 'self' {runtime.settings.github_url}"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "strict-origin"
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app
