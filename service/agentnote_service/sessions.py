"""Sign in with GitHub, and tell whose request this is.

The cookie holds one random secret. The row's id, the key to its tokens and the CSRF token are all derived from it, so a
copy of the database and the data folder opens no session and reveals no token.
"""

import hmac
import json
import re
import secrets
import time
from base64 import urlsafe_b64encode
from dataclasses import asdict, dataclass, field
from urllib.parse import quote, unquote, urlsplit

from cryptography.fernet import Fernet
from flask import Blueprint, Response, g, make_response, redirect, request
from werkzeug.exceptions import BadRequest, Forbidden, ServiceUnavailable

from agentnote_core.errors import GitHubError, SettingsError
from agentnote_core.github.sign_in import SignIn, Tokens
from agentnote_core.github.user import User
from agentnote_core.store import sessions
from agentnote_workers.runtime import Runtime

SESSION_SECONDS = 30 * 86_400

_COOKIE, _PENDING = "agentnote_session", "agentnote_sign_in"
_REFRESH_MARGIN = 300.0
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-\[\]-~]*")


@dataclass(frozen=True)
class Session:
    login: str
    token: str = field(repr=False)
    csrf: str = field(repr=False)


def browser_origin(public_url: str | None) -> str:
    """Return where the browser reaches us. Behind a proxy, the request's own scheme and host may be wrong."""
    is_proxied = "X-Forwarded-For" in request.headers or urlsplit(public_url or "").netloc == request.host
    return public_url if public_url and is_proxied else request.host_url.rstrip("/")


class Sessions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.routes = Blueprint("auth", __name__)
        self.routes.add_url_rule("/auth/login", view_func=self.login)
        self.routes.add_url_rule("/auth/callback", view_func=self.callback)
        self.routes.add_url_rule("/auth/logout", view_func=self.logout, methods=["POST"])

    def token(self) -> str | None:
        """Return the bearer token, or else the session's. With a session, a change needs the CSRF token."""
        if (header := request.headers.get("Authorization")) is not None:
            return header.strip().rpartition(" ")[2]
        session = self.current()
        if session and request.method not in ("GET", "HEAD"):
            given = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
            if not hmac.compare_digest(given.encode(), session.csrf.encode()):
                raise Forbidden("This request did not come from one of our pages. Reload the page and try again.")
        return session.token if session else None

    def current(self) -> Session | None:
        if "session" not in g:
            g.session = None
            g.session = self._load(secret) if (secret := request.cookies.get(_COOKIE)) else None
        session: Session | None = g.session
        return session

    def end(self) -> None:
        g.session = None
        with self._runtime.database.begin() as connection:
            sessions.end_session(connection, _derive(request.cookies.get(_COOKIE, ""), "id").hex())

    def login(self) -> Response:
        state, verifier, back = secrets.token_urlsafe(24), secrets.token_urlsafe(48), request.args.get("next", "")
        response = make_response(redirect(self._sign_in().address(self._callback(), state, verifier)))
        back = back if len(back) < 1_000 and _LOCAL_PATH.fullmatch(back) else "/"
        return self._with_cookie(response, _PENDING, f"{state}:{verifier}:{quote(back, safe='')}", 600)

    def callback(self) -> Response:
        state, verifier, back = (request.cookies.get(_PENDING, "") + "::").split(":")[:3]
        if not state or not hmac.compare_digest(state.encode(), request.args.get("state", "").encode()):
            raise BadRequest("This sign-in was not started in this browser, or took over ten minutes. Sign in again.")
        if "code" not in request.args:
            raise Forbidden("The sign-in was cancelled on GitHub.")
        now, secret = self._runtime.clock(), secrets.token_urlsafe(32)
        tokens = self._sign_in().exchange(self._callback(), request.args["code"], verifier, now)
        login = User(self._runtime.app.transport, tokens.access).login() or ""
        self.end()
        with self._runtime.database.begin() as connection:
            sessions.drop_ended(connection, now)
            sessions.add_session(
                connection, _derive(secret, "id").hex(), login, _seal(secret, tokens), now + SESSION_SECONDS
            )
        response = make_response(redirect(unquote(back) if _LOCAL_PATH.fullmatch(unquote(back)) else "/"))
        return self._with_cookie(self._with_cookie(response, _PENDING, "", 0), _COOKIE, secret, SESSION_SECONDS)

    def logout(self) -> Response:
        self.token()
        self.end()
        return self._with_cookie(make_response(redirect("/", 303)), _COOKIE, "", 0)

    def _load(self, secret: str) -> Session | None:
        key, database = _derive(secret, "id").hex(), self._runtime.database
        for _ in range(50):
            now = self._runtime.clock()
            with database.begin() as connection:
                if (stored := sessions.load_session(connection, key, now)) is None:
                    return None
                tokens = Tokens(**json.loads(_cipher(secret).decrypt(stored[1])))
                if tokens.expires_at is None or now < tokens.expires_at - _REFRESH_MARGIN:
                    return Session(stored[0], tokens.access, _derive(secret, "csrf").hex())
                is_ours = sessions.begin_refresh(connection, key, stored[1], now)
            if is_ours:
                self._refresh(key, secret, tokens)
            else:
                time.sleep(0.1)
        raise ServiceUnavailable("Your sign-in is being renewed. Try again in a moment.", retry_after=1)

    def _refresh(self, key: str, secret: str, tokens: Tokens) -> None:
        try:
            tokens = self._sign_in().refresh(tokens.refresh or "", self._runtime.clock())
        except GitHubError as error:
            if error.status != 401:
                raise
            self.end()
        finally:
            with self._runtime.database.begin() as connection:
                sessions.end_refresh(connection, key, _seal(secret, tokens))

    def _sign_in(self) -> SignIn:
        try:
            return SignIn(self._runtime.settings.github_url, self._runtime.settings.credentials())
        except SettingsError as error:
            raise ServiceUnavailable(f"Ask whoever runs this service: {error}.") from None

    def _callback(self) -> str:
        return f"{browser_origin(self._runtime.public_url)}/auth/callback"

    def _with_cookie(self, response: Response, name: str, value: str, seconds: int) -> Response:
        is_secure = browser_origin(self._runtime.public_url).startswith("https:")
        response.set_cookie(name, value, seconds, secure=is_secure, httponly=True, samesite="Lax")
        return response


def _derive(secret: str, purpose: str) -> bytes:
    return hmac.digest(secret.encode(), purpose.encode(), "sha256")


def _cipher(secret: str) -> Fernet:
    return Fernet(urlsafe_b64encode(_derive(secret, "tokens")))


def _seal(secret: str, tokens: Tokens) -> str:
    return _cipher(secret).encrypt(json.dumps(asdict(tokens)).encode()).decode()
