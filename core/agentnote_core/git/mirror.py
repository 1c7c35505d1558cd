"""A repository's cache on disk: locked while in use, rebuilt when damaged, safe to delete.

It is two bare repositories, so that the blobless fetch of commits and the shallow fetch of notes can run side by side.
"""

import fcntl
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from agentnote_core.errors import GitError, RemoteError
from agentnote_core.git.command import Git, configured
from agentnote_core.git.history import attach_notes, read_commits
from agentnote_core.git.objects import as_lines
from agentnote_core.git.remote import FETCH, NO_NEGOTIATION, Remote, isolated_environment
from agentnote_core.git.revisions import Revisions
from agentnote_core.provenance.agent_note import NOTES_REF
from agentnote_core.provenance.model import Commit

T = TypeVar("T")

# Only fetch and gc are told that the clone is partial. To any other command a missing blob is simply missing.
_PARTIAL = {"remote.origin.promisor": "true", "remote.origin.partialclonefilter": "blob:none"}
_BLOBLESS = (*FETCH, "--filter=blob:none")
_MAX_PACKS = 50


class Mirror:
    def __init__(self, directory: Path, remote: Remote) -> None:
        self._commits, self._notes = directory / "commits.git", directory / "notes.git"
        self._remote = remote

    def commits(self, number: int, head: str, bases: Sequence[str], *, expect_new: bool) -> list[Commit]:
        """Return a pull request's commits, fetching by id: its ref can lag the webhook."""

        def read(git: Git) -> list[Commit]:
            if not expect_new:
                with suppress(GitError):
                    return read_commits(git, head, bases)
            tips = {"head": head} | {f"base{index}": base for index, base in enumerate(bases)}
            folders = (f"refs/pulls/{number}", "refs/latest")
            refspecs = [f"+{sha}:{folder}/{name}" for name, sha in tips.items() for folder in folders]
            # Offering every pull request's tip would cost round trips.
            offers = [f"--negotiation-tip={folder}/*" for folder in folders]
            self._remote.run(git, *_BLOBLESS, *offers, "origin", *refspecs, more=_PARTIAL)
            return read_commits(git, head, bases)

        return self._use(self._commits, read)

    def read(self, action: Callable[[Revisions], T]) -> T:
        """Give an action the repository's files. It runs again if the mirror has to be rebuilt."""

        def with_files(git: Git) -> T:
            def fetch(objects: Collection[str], are_blobs: bool) -> None:
                options, more = ((), NO_NEGOTIATION) if are_blobs else (("--negotiation-tip=refs/latest/*",), {})
                arguments = (*_BLOBLESS, *options, "--stdin", "origin")
                self._remote.run(git, *arguments, stdin=as_lines(objects), more=_PARTIAL | more)

            return action(Revisions(git, fetch))

        return self._use(self._commits, with_files)

    def fetch_notes(self) -> str | None:
        """Return the tip of the notes, or None if the repository has none."""
        return self._use(self._notes, self._fetch_notes)

    def with_notes(self, tip: str | None, commits: Sequence[Commit]) -> tuple[Commit, ...]:
        def read(git: Git) -> tuple[Commit, ...]:
            try:
                return attach_notes(git, tip, commits)
            except GitError:
                return attach_notes(git, self._fetch_notes(git), commits)

        return self._use(self._notes, read)

    def tidy(self) -> None:
        """Merge the packs that each fetch leaves behind."""
        for store in (self._commits, self._notes):
            if len(list(store.glob("objects/pack/*.pack"))) > _MAX_PACKS:
                self._use(store, lambda git: git.run("gc", "--quiet", "--prune=1.day.ago", extra=configured(_PARTIAL)))

    def _fetch_notes(self, git: Git) -> str | None:
        try:
            self._remote.run(git, *FETCH, "--depth=1", "origin", f"+{NOTES_REF}:{NOTES_REF}")
        except RemoteError as error:
            if f"couldn't find remote ref {NOTES_REF}" in str(error):
                return None
            raise
        return git.text("rev-parse", "--verify", NOTES_REF)

    def _use(self, store: Path, action: Callable[[Git], T]) -> T:
        store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with store.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # GIT_DIR stops git from taking a repository above a damaged mirror for the mirror.
            git = Git(store.parent, isolated_environment() | {"GIT_DIR": str(store)}, lock.fileno())
            if store.exists():
                try:
                    return action(git)
                except RemoteError:
                    raise
                except GitError:
                    shutil.rmtree(store)
            git.run("init", "--quiet", "--bare", "--template=")
            return action(git)
