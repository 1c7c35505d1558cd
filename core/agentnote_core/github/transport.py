"""The one place that calls PyGithub, with its sleeps and retries off and every failure turned into ours."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests
from github import Github
from github.Requester import Requester

from agentnote_core.errors import GitHubError, NotFoundError, RateLimitError
from agentnote_core.redaction import redact

_API_VERSION = "2022-11-28"
_TIMEOUT = 15
_PAGE_SIZE = 100
_SHORTEST_WAIT = 60.0


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    data: Any


def api_address(github_url: str) -> str:
    host = urlsplit(github_url).netloc
    return f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{github_url}/api/v3"


class Transport:
    def __init__(self, github_url: str) -> None:
        self._address = api_address(github_url)
        self._local = threading.local()

    def request(self, verb: str, path: str, token: str | None, body: Any = None, etag: str | None = None) -> Answer:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": _API_VERSION}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        headers |= {"If-None-Match": etag} if etag else {}
        what = f"{verb} {'/app-manifests' if 'app-manifests' in path else urlsplit(path).path}"
        try:
            status, received, text = self._requester.requestJson(verb, path, headers=headers, input=body)
        except (requests.RequestException, RuntimeError) as error:
            raise GitHubError(f"GitHub at {self._address} did not answer {what} ({type(error).__name__})") from None
        try:
            answer = Answer(status, received, json.loads(text) if text else None)
        except ValueError:
            answer = Answer(status if status >= 400 else 502, received, {"message": "the answer was not JSON"})
        # A redirect counts as a failure: PyGithub would pass off a 307 to a write as success.
        if answer.status >= 300 and answer.status != 304:
            raise _failure(what, answer)
        return answer

    def graphql(self, query: str, variables: dict[str, Any], token: str) -> Answer:
        """Errors arrive with status 200, and partial data is not a result."""
        answer = self.request("POST", self._requester.graphql_url, token, {"query": query, "variables": variables})
        errors = answer.data.get("errors") or []
        kinds = {error.get("type") for error in errors}
        if kinds & {"RATE_LIMITED", "RATE_LIMIT"}:
            raise RateLimitError(_wait(answer.headers))
        if errors:
            message = f"GitHub refused a query: {redact(str(errors[0].get('message')))[:300]}"
            raise NotFoundError(message, 404) if kinds == {"NOT_FOUND"} else GitHubError(message)
        return answer

    @property
    def _requester(self) -> Requester:
        """One for each thread: a shared one can hand a thread another's response."""
        if not hasattr(self._local, "requester"):
            self._local.requester = Github(
                base_url=self._address,
                user_agent="agentnote-app",
                timeout=_TIMEOUT,
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            ).requester
        requester: Requester = self._local.requester
        return requester


def page_paths(path: str) -> Iterator[str]:
    for page in range(1, 1001):
        yield f"{path}{'&' if '?' in path else '?'}per_page={_PAGE_SIZE}&page={page}"


def every_item(get: Callable[[str], Answer], path: str, key: str | None = None) -> Iterator[Any]:
    for page in page_paths(path):
        answer = get(page)
        yield from answer.data[key] if key else answer.data
        if is_last_page(answer):
            return


def is_last_page(answer: Answer) -> bool:
    return 'rel="next"' not in answer.headers.get("link", "")


def _failure(what: str, answer: Answer) -> GitHubError:
    message = str(answer.data.get("message", "")) if isinstance(answer.data, dict) else ""
    limited = "retry-after" in answer.headers or answer.headers.get("x-ratelimit-remaining") == "0"
    if answer.status == 429 or (answer.status == 403 and (limited or "rate limit" in message.lower())):
        return RateLimitError(_wait(answer.headers))
    kind = NotFoundError if answer.status == 404 else GitHubError
    return kind(f"GitHub answered {what} with {answer.status}: {redact(message)[:300]}", answer.status)


def _wait(headers: Mapping[str, str]) -> float:
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(1.0, int(headers["x-ratelimit-reset"]) - time.time() + 1)
    return _SHORTEST_WAIT
