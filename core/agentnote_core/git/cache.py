"""One bare, partial repository on disk: locked while in use, rebuilt when damaged, safe to delete."""

import fcntl
import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

from agentnote_core.errors import GitError, RemoteError
from agentnote_core.git.command import Git, configured
from agentnote_core.git.objects import as_lines
from agentnote_core.git.remote import FETCH, NO_NEGOTIATION, Remote, isolated_environment

T = TypeVar("T")

# Only fetch and gc are told that the clone is partial. To any other command a missing blob is simply missing.
_PARTIAL = {"remote.origin.promisor": "true", "remote.origin.partialclonefilter": "blob:none"}
_MAX_PACKS = 50


class Cache:
    def __init__(self, path: Path, remote: Remote) -> None:
        self.path, self._remote = path, remote

    def use(self, action: Callable[[Git], T]) -> T:
        """The action runs again if the repository has to be rebuilt."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # GIT_DIR stops git from taking a repository above a damaged mirror for the mirror.
            git = Git(self.path.parent, isolated_environment() | {"GIT_DIR": str(self.path)}, lock.fileno())
            if self.path.exists():
                try:
                    return action(git)
                except RemoteError:
                    raise
                except GitError:
                    shutil.rmtree(self.path)
            git.run("init", "--quiet", "--bare", "--template=")
            return action(git)

    def fetch(
        self,
        git: Git,
        wanted: Collection[str],
        *options: str,
        blobs: str = "none",
        more: Mapping[str, str] | None = None,
    ) -> None:
        arguments = (*FETCH, f"--filter=blob:{blobs}", *options, "--stdin", "origin")
        self._remote.run(git, *arguments, stdin=as_lines(wanted), more={**_PARTIAL, **(more or {})})

    def fetch_blobs(self, git: Git, blobs: Collection[str]) -> None:
        self.fetch(git, blobs, more=NO_NEGOTIATION)

    def tidy(self) -> None:
        """Merge the packs that each fetch leaves behind."""
        if len(list(self.path.glob("objects/pack/*.pack"))) > _MAX_PACKS:
            self.use(lambda git: git.run("gc", "--quiet", "--prune=1.day.ago", extra=configured(_PARTIAL)))
