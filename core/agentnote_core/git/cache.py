"""One bare, partial repository on disk: locked while in use, rebuilt when damaged, safe to delete."""

import fcntl
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from agentnote_core.errors import GitError, RemoteError
from agentnote_core.git.command import TIME_LIMIT, Git, configured
from agentnote_core.git.objects import as_lines
from agentnote_core.git.remote import FETCH, NO_NEGOTIATION, Remote, isolated_environment

T = TypeVar("T")

# Only fetch and gc are told that the clone is partial. To any other command a missing blob is simply missing.
_PARTIAL = {"remote.origin.promisor": "true", "remote.origin.partialclonefilter": "blob:none"}
_MAX_PACKS = 50
_BUILT = "built"


class Cache:
    """Any number of users share it. Fetches of refs take turns, and a rebuild waits until it is alone."""

    def __init__(self, path: Path, remote: Remote, time_limit: float = TIME_LIMIT) -> None:
        self.path, self._remote, self._time_limit = path, remote, time_limit

    def use(self, action: Callable[[Git], T]) -> T:
        """The action runs again if the repository has to be rebuilt."""
        with self._opened(fcntl.LOCK_SH) as git:
            was_there = self._built_at()
            if was_there:
                try:
                    return action(git)
                except RemoteError:
                    raise
                except GitError:
                    pass
        with self._opened(fcntl.LOCK_EX) as git:
            if self._built_at() in (None, was_there):
                shutil.rmtree(self.path, ignore_errors=True)
                git.run("init", "--quiet", "--bare", "--template=")
                (self.path / _BUILT).touch()
        with self._opened(fcntl.LOCK_SH) as git:
            return action(git)

    def fetch(self, git: Git, wanted: Collection[str], *options: str, blobs: str = "none") -> None:
        with locked(self.path.with_suffix(".fetching"), fcntl.LOCK_EX):
            self._fetch(git, wanted, (f"--filter=blob:{blobs}", *options), _PARTIAL)

    def fetch_blobs(self, git: Git, blobs: Collection[str]) -> None:
        self._fetch(git, blobs, ("--filter=blob:none",), _PARTIAL | NO_NEGOTIATION)

    def tidy(self) -> None:
        """Merge the packs that each fetch leaves behind, when nobody else is using them."""
        if self._has_many_packs():
            with suppress(BlockingIOError), self._opened(fcntl.LOCK_EX | fcntl.LOCK_NB) as git:
                try:
                    if self._has_many_packs():
                        git.run("gc", "--quiet", "--prune=1.day.ago", extra=configured(_PARTIAL))
                except GitError:
                    shutil.rmtree(self.path)

    def _has_many_packs(self) -> bool:
        return len(list(self.path.glob("objects/pack/*.pack"))) > _MAX_PACKS

    def _fetch(self, git: Git, wanted: Collection[str], options: tuple[str, ...], more: Mapping[str, str]) -> None:
        self._remote.run(git, *FETCH, *options, "--stdin", "origin", stdin=as_lines(wanted), more=more)

    def _built_at(self) -> int | None:
        with suppress(OSError):
            return (self.path / _BUILT).stat().st_mtime_ns
        return None

    @contextmanager
    def _opened(self, mode: int) -> Iterator[Git]:
        with locked(self.path.with_suffix(".lock"), mode) as lock:
            # GIT_DIR stops git from taking a repository above a damaged mirror for the mirror.
            yield Git(self.path.parent, isolated_environment() | {"GIT_DIR": str(self.path)}, lock, self._time_limit)


@contextmanager
def locked(path: Path, mode: int) -> Iterator[int]:
    """Opening the file also marks the time of last use."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, mode)
        yield lock.fileno()
