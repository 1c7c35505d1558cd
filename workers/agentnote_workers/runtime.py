"""What every job in a process shares."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from agentnote_core.errors import SettingsError
from agentnote_core.explain.snapshot import Snapshot
from agentnote_core.git.command import TIME_LIMIT
from agentnote_core.git.mirror import Mirror
from agentnote_core.git.remote import Remote
from agentnote_core.github.app import App, Client
from agentnote_core.recent import Recent
from agentnote_core.settings import Credentials, Settings
from agentnote_core.store.database import Database
from agentnote_core.store.repositories import StoredRepository

PERMISSION_SECONDS = 300.0


class Runtime:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.settings = settings
        self.clock = clock
        self.database = Database(settings.database)
        self.fetches = ThreadPoolExecutor(2 * settings.threads, "fetch")
        self.snapshots: Recent[Snapshot] = Recent(600, clock, 4)
        self._app: tuple[Credentials, App] | None = None
        self._writers: Recent[bool | None] = Recent(PERMISSION_SECONDS, clock)

    @property
    def app(self) -> App:
        credentials = self.settings.credentials()
        if credentials is None:
            raise SettingsError("the App is not set up; open the link that `agentnote-app serve` prints")
        if self._app is None or self._app[0] != credentials:
            self._app = credentials, App(self.settings.github_url, credentials)
        return self._app[1]

    @property
    def public_url(self) -> str | None:
        credentials = self.settings.credentials()
        return credentials.public_url if credentials else self.settings.public_url

    def client(self, repository: StoredRepository) -> Client:
        return self.app.client(repository.installation_id)

    def is_writer(self, repository: StoredRepository, login: str) -> bool | None:
        return self._writers.get(
            (repository.id, login), lambda: self.client(repository).is_writer(repository.id, login)
        )

    def remote(self, installation_id: int, full_name: str) -> Remote:
        return Remote(f"{self.settings.github_url}/{full_name}.git", self.app.client(installation_id).token())

    def fork_remotes(self, repository: StoredRepository, full_name: str, is_private: bool) -> list[Remote]:
        """Return the ways to read a fork, in order. The only token used is that of the pull request's installation."""
        signed_in = self.remote(repository.installation_id, full_name)
        return [signed_in] if is_private else [replace(signed_in, token=None), signed_in]

    def tips(self, repository: StoredRepository) -> dict[str, str]:
        return self.remote(repository.installation_id, repository.full_name).tips()

    def mirror(self, repository: StoredRepository, time_limit: float = TIME_LIMIT) -> Mirror:
        return Mirror(
            self.settings.data_dir / "mirrors" / str(repository.id),
            self.remote(repository.installation_id, repository.full_name),
            time_limit,
        )
