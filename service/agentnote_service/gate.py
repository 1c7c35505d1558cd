"""Who may see a repository. GitHub decides, and is asked again within five minutes."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import TypeVar

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import NotFound, Unauthorized

from agentnote_core.errors import GitHubError, NotFoundError
from agentnote_core.github.user import User, admits_anonymous
from agentnote_core.recent import Recent
from agentnote_core.store.repositories import StoredRepository, active_repositories, find_repository
from agentnote_core.store.work import Job, Kind
from agentnote_service.sessions import Sessions
from agentnote_workers.runtime import PERMISSION_SECONDS, Runtime

T = TypeVar("T")

# A token that is not the App's own has to be tried on each repository.
MOST_CHECKED = 100

_NOT_FOUND = "No such repository: the App is not installed on it, or you cannot read its contents and pull requests."
_TOKEN = re.compile(r"[!-~]{1,2000}")
_NAME = re.compile(r"[\w.-]{1,100}/[\w.-]{1,100}", re.ASCII)


@dataclass(frozen=True)
class Visitor:
    """Someone who may read a repository."""

    repository: StoredRepository
    user: User | None = None
    login: str | None = None
    is_writer: bool = False

    def job(self, number: int) -> Job:
        return Job(Kind.SYNC, self.repository.id, number)


class Gate:
    def __init__(self, runtime: Runtime, sessions: Sessions) -> None:
        self._runtime, self._sessions = runtime, sessions
        # Keyed by digests: a bearer token is not kept.
        self._logins: Recent[str] = Recent(PERMISSION_SECONDS, runtime.clock)
        self._roles: Recent[str] = Recent(PERMISSION_SECONDS, runtime.clock)
        self._open: Recent[bool] = Recent(PERMISSION_SECONDS, runtime.clock)
        self._lists: Recent[set[int]] = Recent(PERMISSION_SECONDS, runtime.clock)

    def admit(self, full_name: str) -> Visitor:
        """Refuse a private repository exactly as one that does not exist."""
        with self._runtime.database.begin() as connection:
            repository = find_repository(connection, full_name) if _NAME.fullmatch(full_name) else None

        def as_user(user: User, key: bytes) -> Visitor:
            login = self._logins.get(key, lambda: user.login() or "")
            if repository is None or not (role := self._role(user, key, repository)):
                raise NotFound(_NOT_FOUND)
            return Visitor(repository, user, login or None, bool(login) and role == "write")

        if visitor := self._asking_as_caller(as_user):
            return visitor
        if repository is None or not self.is_open_to_all(repository):
            raise _unauthorized(
                "Sign in, or send a GitHub token that reads the repository: Authorization: Bearer TOKEN"
            )
        return Visitor(repository)

    def visible(self) -> list[StoredRepository]:
        """Return the repositories that the caller may see, with a few requests however many there are."""
        runtime = self._runtime
        with runtime.database.begin() as connection:
            active = active_repositories(connection)

        def readable(user: User, key: bytes) -> set[int]:
            if (shared := user.shared_with_app()) is not None:
                return shared
            roles = runtime.fetches.map(lambda repository: _role(user, repository), active[:MOST_CHECKED])
            return {repository.id for repository, role in zip(active, roles, strict=False) if role}

        def public(installation_id: int) -> set[int]:
            with suppress(GitHubError):
                return {found.id for found in runtime.app.client(installation_id).repositories() if not found.private}
            return set()

        def is_public(repository: StoredRepository) -> bool:
            installation = repository.installation_id
            return self._may_be_open(repository) and repository.id in self._lists.get(
                installation, lambda: public(installation)
            )

        private = frozenset(repository.id for repository in active if repository.is_private)
        own = self._asking_as_caller(lambda user, key: self._lists.get((key, private), lambda: readable(user, key)))
        return [repository for repository in active if repository.id in (own or ()) or is_public(repository)]

    def _asking_as_caller(self, ask: Callable[[User, bytes], T]) -> T | None:
        """Return None for an anonymous caller, which one whose session GitHub has ended becomes."""
        if (token := self._sessions.token()) is None:
            return None
        if not _TOKEN.fullmatch(token):
            raise _unauthorized("That is not a GitHub token.")
        try:
            return ask(User(self._runtime.app.transport, token), sha256(token.encode()).digest())
        except GitHubError as error:
            if error.status != 401:
                raise
        if "Authorization" in request.headers:
            raise _unauthorized("GitHub does not accept this token.")
        self._sessions.end()
        return None

    def _role(self, user: User, key: bytes, repository: StoredRepository) -> str:
        return self._roles.get((key, repository.id, repository.is_private), lambda: _role(user, repository))

    def _may_be_open(self, repository: StoredRepository) -> bool:
        runtime = self._runtime
        return not repository.is_private and self._open.get(
            "host", lambda: admits_anonymous(runtime.app.transport, runtime.settings.github_url)
        )

    def is_open_to_all(self, repository: StoredRepository) -> bool:
        """The stored flag follows webhooks at once, and GitHub is asked in case one was missed."""

        def is_public() -> bool:
            try:
                return not runtime.client(repository).repository(repository.id).private
            except NotFoundError:
                return False

        runtime = self._runtime
        return self._may_be_open(repository) and self._open.get(repository.id, is_public)


def _role(user: User, repository: StoredRepository) -> str:
    found = user.readable(repository.id)
    return "" if found is None else "write" if found.permissions.get("push") else "read"


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
