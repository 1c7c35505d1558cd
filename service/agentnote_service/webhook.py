"""Receive webhooks: check the signature, store the work, answer at once."""

import hmac
import json
from collections.abc import Callable
from urllib.parse import parse_qs

from flask import Blueprint, request
from pydantic import ValidationError

from agentnote_service.events import HANDLERS
from agentnote_workers.runtime import Runtime

# GitHub sends nothing larger.
MAX_PAYLOAD_BYTES = 25 * 2**20


def webhook_routes(runtime: Runtime, wake: Callable[[], None]) -> Blueprint:
    routes = Blueprint("webhook", __name__)

    @routes.post("/webhook")
    def receive() -> tuple[dict[str, str], int]:
        credentials = runtime.settings.credentials()
        if credentials is None or not credentials.webhook_secret:
            return {"error": "no webhook secret is configured, so no delivery is accepted"}, 401
        body = request.get_data()
        expected = "sha256=" + hmac.new(credentials.webhook_secret.encode(), body, "sha256").hexdigest()
        if not hmac.compare_digest(expected.encode(), request.headers.get("X-Hub-Signature-256", "").encode()):
            return {"error": "the signature does not match the webhook secret"}, 401
        handler = HANDLERS.get(request.headers.get("X-GitHub-Event", ""))
        try:
            payload = _parse(body)
        except (ValueError, KeyError, RecursionError):
            return {"error": "the payload is not a JSON object"}, 400
        try:
            if handler is None or not handler(runtime.database, payload, runtime.clock()):
                return {"result": "ignored"}, 200
        except ValidationError as error:
            problem = error.errors()[0]
            return {"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"}, 400
        wake()
        return {"result": "queued"}, 202

    return routes


def _parse(body: bytes) -> object:
    """A webhook can be set to send its JSON as the form field `payload`."""
    payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    if not isinstance(payload, dict):
        raise ValueError
    return payload
