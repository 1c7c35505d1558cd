"""Turn a failure into an answer: JSON for the API, and a page for a browser."""

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from agentnote_core.errors import AgentNoteError, GitError, GitHubError, InputError, LimitError, RateLimitError

_PASSED_ON = (401, 403, 404, 422, 429)


def answer_failures(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        return _answer(error.description or "", error.code or 500, headers)

    @app.errorhandler(AgentNoteError)
    def failed(error: AgentNoteError) -> ResponseReturnValue:
        message = error.sentence
        if isinstance(error, InputError | LimitError):
            return _answer(message, 400, {})
        if isinstance(error, GitHubError | GitError):
            status = error.status if isinstance(error, GitHubError) and error.status in _PASSED_ON else 502
            return _answer(
                message, status, {"Retry-After": f"{error.seconds:.0f}"} if isinstance(error, RateLimitError) else {}
            )
        app.logger.error("%s", error)
        return {"error": "the service cannot work just now; `agentnote-app doctor` says why"}, 503


def _answer(message: str, status: int, headers: dict[str, str]) -> ResponseReturnValue:
    if request.path.startswith(("/api/", "/webhook")):
        return {"error": message}, status, headers
    return (
        render_template("message.html", message=message, status=status, is_passing=headers.get("Retry-After") == "1"),
        status,
        headers,
    )
