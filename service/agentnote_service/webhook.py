"""Receive webhooks: check the signature, store the work, answer at once."""

import hmac
import json
import logging
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs
from uuid import uuid4

from flask import Blueprint, request
from pydantic import ValidationError

from agentnote_core.logs import noting
from agentnote_service.events import HANDLERS
from agentnote_workers.runtime import Runtime

log = logging.getLogger(__name__)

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
        delivery = re.sub(r"[^\w-]", "", request.headers.get("X-GitHub-Delivery", ""))[:64] or str(uuid4())
        with noting(delivery=delivery):
            try:
                with runtime.database.turn():
                    is_queued = handler is not None and handler(runtime.database, payload, runtime.clock())
            except ValidationError as error:
                problem = error.errors()[0]
                return {"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"}, 400
            if not is_queued:
                return {"result": "ignored"}, 200
            wake()
            log.info("delivery", extra={"fields": {"kind": request.headers["X-GitHub-Event"], **_subject(payload)}})
        return {"result": "queued"}, 202

    return routes


def _parse(body: bytes) -> object:
    """A webhook can be set to send its JSON as the form field `payload`."""
    payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    if not isinstance(payload, dict):
        raise ValueError
    return payload


def _subject(payload: Any) -> dict[str, object]:
    names = {"repository": ("repository", "id"), "number": ("pull_request", "number")}
    return {name: payload[part][key] for name, (part, key) in names.items() if key in (payload.get(part) or ())}
