"""What an installation and a user can both ask of GitHub. Repositories go by id, which a rename does not change."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from agentnote_core.errors import GitHubError, NotFoundError, RateLimitError
from agentnote_core.github.payloads import Pull, Repository, Tip
from agentnote_core.github.transport import Answer, Transport

T = TypeVar("T")


class Access(ABC):
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._quotas: dict[str, tuple[float, float]] = {}

    @abstractmethod
    def _authorized(self, call: Callable[[str], T]) -> T: ...

    @abstractmethod
    def is_our_bot(self, login: str) -> bool: ...

    def request(self, verb: str, path: str, body: Any = None, etag: str | None = None) -> Answer:
        return self._counted(self._authorized(lambda token: self._transport.request(verb, path, token, body, etag)))

    def graphql(self, query: str, variables: dict[str, Any]) -> dict[str, Any]:
        return dict(
            self._counted(self._authorized(lambda token: self._transport.graphql(query, variables, token))).data["data"]
        )

    def headroom(self, now: float) -> tuple[float, float] | None:
        """Return the share that is left of the scarcest hourly quota, and when that is renewed."""
        return min((quota for quota in list(self._quotas.values()) if quota[1] > now), default=None)

    def _counted(self, answer: Answer) -> Answer:
        left, limit, reset = (answer.headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset"))
        if left.isdigit() and limit.isdigit() and reset.isdigit():
            self._quotas[answer.headers.get("x-ratelimit-resource", "")] = int(left) / max(int(limit), 1), int(reset)
        return answer

    def repository(self, repository_id: int) -> Repository:
        return Repository.model_validate(self.request("GET", f"/repositories/{repository_id}").data)

    def pull(self, repository_id: int, number: int) -> Pull:
        return Pull.model_validate(self.request("GET", f"/repositories/{repository_id}/pulls/{number}").data)

    def resolve(self, repository_id: int, ref: str | None) -> str | None:
        """Return the commit that a name stands for; with none, the default branch's tip."""
        query = urlencode({"per_page": 1} | ({"sha": ref} if ref else {}))
        try:
            return Tip.model_validate(self.request("GET", f"/repositories/{repository_id}/commits?{query}").data[0]).sha
        except GitHubError as error:
            if error.status not in (404, 409, 422):  # An empty repository gives 409.
                raise
            return None

    def is_writer(self, repository_id: int, login: str) -> bool | None:
        """Return None if GitHub does not say. A comment's `authorAssociation` would hide private members."""
        path = f"/repositories/{repository_id}/collaborators/{quote(login, safe='')}/permission"
        try:
            return self.request("GET", path).data["permission"] in ("admin", "maintain", "write")
        except NotFoundError:
            return False
        except RateLimitError:
            raise
        except GitHubError:
            return None
