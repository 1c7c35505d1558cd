"""Act with a caller's own token."""

from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlencode

from agentnote_core.errors import GitHubError
from agentnote_core.github.access import Access
from agentnote_core.github.payloads import Repository
from agentnote_core.github.transport import Transport, every_item

T = TypeVar("T")

_EMPTY_REPOSITORY = 409


class User(Access):
    def __init__(self, transport: Transport, token: str) -> None:
        super().__init__(transport)
        self._token = token

    def is_our_bot(self, login: str) -> bool:
        return False

    def login(self) -> str | None:
        """Return None for a token that has no user, such as a workflow's."""
        try:
            return str(self.request("GET", "/user").data["login"])
        except GitHubError as error:
            if error.status != 403:
                raise
            return None

    def named(self, full_name: str) -> Repository:
        return Repository.model_validate(self.request("GET", f"/repos/{full_name}").data)

    def readable(self, repository_id: int) -> Repository | None:
        """Return the repository if the token really reads it: `permissions` shows the user's role, not its grant."""
        try:
            repository = self.repository(repository_id)
            for needs_grant in ("pulls", "commits") if repository.private else ():
                self.request("GET", f"/repositories/{repository_id}/{needs_grant}?per_page=1")
        except GitHubError as error:
            if error.status not in (403, 404, _EMPTY_REPOSITORY):
                raise
            return repository if error.status == _EMPTY_REPOSITORY else None
        return repository

    def shared_with_app(self) -> set[int] | None:
        """Return the repositories that both the user and the App can read, or None if the token is not the App's."""

        def listed(path: str, key: str) -> list[int]:
            return [item["id"] for item in every_item(lambda page: self.request("GET", page), path, key)]

        try:
            installations = listed("/user/installations", "installations")
            return {r for i in installations for r in listed(f"/user/installations/{i}/repositories", "repositories")}
        except GitHubError as error:
            if error.status not in (403, 404):
                raise
            return None

    def open_numbers(self, repository_id: int, owner: str, branch: str) -> list[int]:
        query = urlencode({"state": "open", "head": f"{owner}:{branch}"})
        return [pull["number"] for pull in self.request("GET", f"/repositories/{repository_id}/pulls?{query}").data]

    def _authorized(self, call: Callable[[str], T]) -> T:
        return call(self._token)


def admits_anonymous(transport: Transport, github_url: str) -> bool:
    """An Enterprise Server in private mode, like ghe.com, shows even "public" repositories only to its own users."""
    if github_url == "https://github.com" or github_url.endswith(".ghe.com"):
        return github_url == "https://github.com"
    try:
        transport.request("GET", "/meta", None)
    except GitHubError as error:
        return error.status == 404
    return True
