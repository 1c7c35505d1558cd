"""Who may see a repository. GitHub decides, and is asked again within five minutes."""

import re
from dataclasses import dataclass
from hashlib import sha256

from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import NotFound, Unauthorized

from agentnote_core.errors import GitHubError, NotFoundError
from agentnote_core.github.user import User, admits_anonymous
from agentnote_core.recent import Recent
from agentnote_core.store.repositories import StoredRepository, find_repository
from agentnote_workers.runtime import PERMISSION_SECONDS, Runtime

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


class Gate:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # Keyed by digests: a bearer token is not kept.
        self._logins: Recent[str] = Recent(PERMISSION_SECONDS, runtime.clock)
        self._roles: Recent[str] = Recent(PERMISSION_SECONDS, runtime.clock)
        self._open: Recent[bool] = Recent(PERMISSION_SECONDS, runtime.clock)

    def admit(self, full_name: str, token: str | None) -> Visitor:
        """Refuse a private repository exactly as one that does not exist."""
        with self._runtime.database.begin() as connection:
            repository = find_repository(connection, full_name) if _NAME.fullmatch(full_name) else None
        if token is None:
            if repository is None or not self.is_open_to_all(repository):
                raise _unauthorized("Send a GitHub token that reads the repository: Authorization: Bearer TOKEN")
            return Visitor(repository)
        if not _TOKEN.fullmatch(token):
            raise _unauthorized("That is not a GitHub token.")
        user, key = User(self._runtime.app.transport, token), sha256(token.encode()).digest()
        try:
            login = self._logins.get(key, lambda: user.login() or "")
            role = repository and self._roles.get(
                (key, repository.id, repository.is_private), lambda: _role(user, repository)
            )
        except GitHubError as error:
            if error.status != 401:
                raise
            raise _unauthorized("GitHub does not accept this token.") from None
        if repository is None or not role:
            raise NotFound(_NOT_FOUND)
        return Visitor(repository, user, login or None, bool(login) and role == "write")

    def is_open_to_all(self, repository: StoredRepository) -> bool:
        """The stored flag follows webhooks at once, and GitHub is asked in case one was missed."""

        def is_public() -> bool:
            try:
                return not runtime.client(repository).repository(repository.id).private
            except NotFoundError:
                return False

        runtime = self._runtime
        return (
            not repository.is_private
            and self._open.get("host", lambda: admits_anonymous(runtime.app.transport, runtime.settings.github_url))
            and self._open.get(repository.id, is_public)
        )


def _role(user: User, repository: StoredRepository) -> str:
    found = user.readable(repository.id)
    return "" if found is None else "write" if found.permissions.get("push") else "read"


def _unauthorized(message: str) -> Unauthorized:
    return Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))
