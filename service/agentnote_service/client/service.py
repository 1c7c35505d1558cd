"""Ask the service that the user named in `AGENTNOTE_URL`."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import requests

from agentnote_core.errors import NotFoundError, ServiceError
from agentnote_core.explain.model import Explanation
from agentnote_core.explain.serving import EXPLANATION_JSON
from agentnote_core.review.brief import FOLLOWUP_JSON
from agentnote_core.review.model import Followup, Handled
from agentnote_core.review.why import WHY_JSON, Why
from agentnote_core.settings import ClientSettings
from agentnote_service.client.target import Target, find_token

# How long to wait for a pull request, or a push, that the service is still reading.
_PATIENCE = 20.0


class ServiceSource:
    poll_seconds = 2.0

    def __init__(self, url: str, settings: ClientSettings) -> None:
        self._url, self._settings = url, settings
        self._session = requests.Session()

    @cached_property
    def _token(self) -> str:
        return find_token(self._settings)

    def open_numbers(self, repository: str, owner: str, branch: str) -> list[int]:
        return list(self._ask("GET", f"{repository}/pulls", params={"head": f"{owner}:{branch}"}))

    def report(self, target: Target) -> dict[str, Any]:
        return dict(self._ask("GET", _path(target)))

    def followup(self, target: Target, everything: bool, only: str | None) -> Followup:
        query = {"all": everything or None, "thread": only}
        return FOLLOWUP_JSON.validate_python(self._ask("GET", f"{_path(target)}/followup", params=query))

    def acknowledge(self, target: Target, receipts: Sequence[str]) -> list[Handled]:
        answers = self._ask("POST", f"{_path(target)}/followup/ack", json={"receipts": list(receipts)})
        return [Handled(**answer) for answer in answers]

    def respond(self, target: Target, item: str, text: str | None, resolve: bool) -> Handled:
        action, more = ("resolve", {}) if text is None else ("reply", {"body": text, "resolve": resolve})
        return Handled(**self._ask("POST", f"{_path(target)}/followup/{action}", json={"id": item, **more}))

    def explanation(self, target: Target, verb: str = "GET", tail: str = "", body: Any = None) -> Explanation:
        return EXPLANATION_JSON.validate_python(self._ask(verb, f"{_path(target)}/explanation{tail}", json=body))

    def why(self, repository: str, ref: str, path: str, start: int, end: int) -> Why:
        query = {"ref": ref, "path": path, "line": f"{start}-{end}"}
        return WHY_JSON.validate_python(self._ask("GET", f"{repository}/why", params=query))

    def _ask(self, verb: str, path: str, **options: Any) -> Any:
        deadline = time.monotonic() + _PATIENCE
        while True:
            answer = self._send(verb, path, options)
            if answer.headers.get("Retry-After") != "1" or time.monotonic() > deadline:
                break
            time.sleep(0.3)
        if answer.is_redirect or "json" not in answer.headers.get("Content-Type", ""):
            raise ServiceError(f"{self._url} answered {answer.status_code}, not as our API does; check AGENTNOTE_URL")
        if not answer.ok:
            message = str(answer.json().get("error"))
            raise NotFoundError(message, 404) if answer.status_code == 404 else ServiceError(message)
        return answer.json()

    def _send(self, verb: str, path: str, options: dict[str, Any]) -> requests.Response:
        try:
            # A redirect is not followed, so that the token goes nowhere else.
            return self._session.request(
                verb, f"{self._url}/api/repos/{path}", auth=self._sign, allow_redirects=False, timeout=60, **options
            )
        except requests.RequestException as error:
            raise ServiceError(f"{self._url} did not answer ({type(error).__name__}); check AGENTNOTE_URL") from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, so that an entry in `.netrc` cannot replace it."""
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _path(target: Target) -> str:
    return f"{target.repository}/pulls/{target.number}"
