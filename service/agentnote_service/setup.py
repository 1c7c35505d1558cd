"""The set-up pages: register the App from a manifest, install it, and see which repositories have notes."""

import hmac
import json
import secrets
from dataclasses import replace

from flask import Blueprint, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from agentnote_core.errors import GitHubError
from agentnote_core.github.app import convert_manifest
from agentnote_core.settings import Settings
from agentnote_core.store.repositories import active_repositories
from agentnote_core.store.status import other_failures
from agentnote_service.manifest import build_manifest, public_address, registration_address
from agentnote_service.sessions import browser_origin
from agentnote_workers.runner import start_sweep
from agentnote_workers.runtime import Runtime

_TOKEN_FILE = "setup-token"
_USE_THE_LINK = "Open the set-up link that `agentnote-app serve` printed when it last started."
_ALREADY_SET_UP = "The App is set up. Its repositories are on the home page."


def issue_token(settings: Settings) -> str:
    """Make the token of the set-up link. It works until an App is registered or `serve` starts again."""
    token = secrets.token_urlsafe(24)
    settings.write_private(_TOKEN_FILE, token)
    return token


class SetupPages:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._settings = runtime, runtime.settings
        self.routes = Blueprint("setup", __name__)
        self.routes.add_url_rule("/setup", view_func=self.ask)
        self.routes.add_url_rule("/setup", view_func=self.confirm, methods=["POST"])
        self.routes.add_url_rule("/setup/registered", view_func=self.registered)
        self.routes.add_url_rule("/setup/repositories", view_func=self.repositories)

    def ask(self) -> ResponseReturnValue:
        if self._settings.credentials():
            return redirect("/setup/repositories") if session.get("registered") else abort(403, _ALREADY_SET_UP)
        if "token" in request.args:
            self._require_token(request.args["token"])
            session.update(token=request.args["token"], state=session.get("state") or secrets.token_urlsafe(24))
            return redirect("/setup")
        self._require_token(session.get("token", ""))
        return render_template("setup/ask.html", answers={"public_url": self._settings.public_url or ""})

    def confirm(self) -> ResponseReturnValue:
        self._require_state(request.form.get("state", ""))
        github_url = self._settings.github_url
        try:
            public_url = public_address(request.form.get("public_url", ""), github_url)
            action = registration_address(github_url, request.form.get("organization", ""), session["state"])
        except ValueError as error:
            return render_template("setup/ask.html", answers=request.form, error=str(error)), 400
        session["public_url"] = public_url
        manifest = json.dumps(build_manifest(browser_origin(public_url), public_url))
        return render_template("setup/confirm.html", action=action, manifest=manifest, public_url=public_url)

    def registered(self) -> ResponseReturnValue:
        self._require_state(request.args.get("state", ""))
        try:
            credentials, page = convert_manifest(self._settings.github_url, request.args.get("code", ""))
        except GitHubError as error:
            abort(502, f"{error}. Reload to try again; after an hour, delete the App on GitHub and start over.")
        public_url = session.get("public_url")
        # Without a secret the App accepts no webhook, and polls.
        secret = credentials.webhook_secret if public_url else None
        self._settings.store_credentials(replace(credentials, webhook_secret=secret, public_url=public_url))
        (self._settings.data_dir / _TOKEN_FILE).unlink()
        session.clear()
        session.update(registered=True, install_url=f"{page}/installations/new")
        start_sweep(self._runtime)
        return redirect(session["install_url"])

    def repositories(self) -> ResponseReturnValue:
        credentials = self._settings.credentials()
        if credentials is None or not session.get("registered"):
            abort(403, _ALREADY_SET_UP if credentials else _USE_THE_LINK)
        if request.args:
            # Back from installing. The query's installation id can be forged, so GitHub is asked instead.
            start_sweep(self._runtime)
            return redirect("/setup/repositories")
        with self._runtime.database.begin() as connection:
            found, failures = active_repositories(connection), other_failures(connection)
        poll_seconds = None if credentials.webhook_secret else round(self._settings.poll_seconds)
        return render_template(
            "setup/repositories.html", repositories=found, failures=failures, poll_seconds=poll_seconds
        )

    def _require_token(self, token: str) -> None:
        path = self._settings.data_dir / _TOKEN_FILE
        if self._settings.credentials():
            abort(403, _ALREADY_SET_UP)
        if not path.exists() or not hmac.compare_digest(path.read_bytes(), token.encode()):
            abort(403, _USE_THE_LINK)

    def _require_state(self, state: str) -> None:
        self._require_token(session.get("token", ""))
        if not hmac.compare_digest(session["state"].encode(), state.encode()):
            abort(403, _USE_THE_LINK)
