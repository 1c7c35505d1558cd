"""An OpenAI-compatible endpoint. It is given text and a schema: no tool, and never another model."""

import json
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import requests

from agentnote_core.errors import ModelError
from agentnote_core.explain.asking import as_json
from agentnote_core.explain.model import Request, Tokens
from agentnote_core.settings import Settings

MAX_ANSWER_BYTES = 2**20

_RETRY_SECONDS = 10.0


def complete(settings: Settings, request: Request, is_wanted: Callable[[], bool]) -> tuple[str, Tokens]:
    """Wait for the answer until the time is up or nobody wants it, however slowly the provider sends."""
    result: Future[tuple[str, Tokens]] = Future()
    deadline = time.monotonic() + settings.model_seconds

    def call() -> None:
        try:
            result.set_result(_call(settings, request, deadline))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=call, name="model", daemon=True).start()
    while not wait([result], 0.25).done:
        if time.monotonic() > deadline:
            raise ModelError(f"the model did not answer within {settings.model_seconds:g} s", retry_in=_RETRY_SECONDS)
        if not is_wanted():
            raise ModelError("the answer is no longer wanted")
    return result.result()


def _call(settings: Settings, request: Request, deadline: float) -> tuple[str, Tokens]:
    system = ("system", f"{request.instructions} Follow this JSON Schema: {as_json(request.schema)}")
    messages = [{"role": role, "content": text} for role, text in (system, *request.messages)]
    body = {"model": settings.model, "messages": messages, "max_completion_tokens": request.most_tokens}
    held = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": request.schema}}
    status, headers, content = _post(settings, body | {"response_format": held}, deadline)
    if status in (400, 422) and re.search(rb"response_format|schema", content):
        status, headers, content = _post(settings, body, deadline)
    if status != 200:
        # The provider's own message can quote the key or the code.
        hint = {
            401: "; check AGENTNOTE_MODEL_KEY",
            404: "; check AGENTNOTE_MODEL and its URL",
            400: "; the input may be too long for it",
        }
        wait_for = headers.get("Retry-After", "")
        pause = min(float(wait_for), 3600) if wait_for.isdecimal() else _RETRY_SECONDS
        retry_in = pause if status in (408, 429) or status >= 500 else None
        message = f"the model's provider answered {status}{hint.get(status, '')}"
        raise ModelError(message, retry_in=retry_in, may_have_cost=status >= 500)
    try:
        answer = json.loads(content)
        return str(answer["choices"][0]["message"]["content"] or ""), _tokens(answer.get("usage"))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ModelError("the provider's answer is not a chat completion") from None


def _post(settings: Settings, body: dict[str, Any], deadline: float) -> tuple[int, Any, bytes]:
    url, seconds = f"{settings.model_url}/chat/completions", (10, settings.model_seconds + 1)
    headers = {"Authorization": f"Bearer {settings.model_key}"} if settings.model_key else {}
    try:
        with requests.post(
            url, json=body, headers=headers, timeout=seconds, stream=True, allow_redirects=False
        ) as sent:
            content = b""
            for chunk in sent.iter_content(2**14):
                content += chunk
                if len(content) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                    raise ModelError("the provider's answer is too long")
            return sent.status_code, sent.headers, content
    except requests.RequestException as error:
        message, was_sent = (
            f"the model's provider did not answer ({type(error).__name__})",
            "NewConnection" not in repr(error),
        )
        raise ModelError(message, retry_in=_RETRY_SECONDS, may_have_cost=was_sent) from None


def _tokens(usage: Any) -> Tokens:
    def count(part: Any, key: str) -> int | None:
        value = part.get(key) if isinstance(part, dict) else None
        return value if type(value) is int and 0 <= value < 10**9 else None

    details = usage.get("prompt_tokens_details") if isinstance(usage, dict) else None
    return Tokens(
        count(usage, "prompt_tokens"),
        count(usage, "completion_tokens"),
        count(details, "cached_tokens"),
        count(details, "cache_write_tokens"),
    )
