"""A repository's cache on disk.

Commits and records are in separate repositories, so that the two can be fetched side by side. Whoever needs both takes
the records first.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from agentnote_core.errors import GitError
from agentnote_core.git.cache import Cache
from agentnote_core.git.command import TIME_LIMIT, Git
from agentnote_core.git.history import read_commits
from agentnote_core.git.patches import Patch, read_patches
from agentnote_core.git.records import Records
from agentnote_core.git.remote import Remote
from agentnote_core.git.revisions import Revisions
from agentnote_core.provenance.formats import attach_records
from agentnote_core.provenance.generated import Exclusions
from agentnote_core.provenance.model import Commit
from agentnote_core.provenance.reading import Edit, Repository

T = TypeVar("T")


class Mirror:
    def __init__(self, directory: Path, remote: Remote, time_limit: float = TIME_LIMIT) -> None:
        self._directory, self._commits = directory, Cache(directory / "commits.git", remote, time_limit)
        self.records = Records(Cache(directory / "notes.git", remote, time_limit))
        self._patches: dict[str, Patch | None] = {}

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
            self._commits.fetch(git, refspecs, *(f"--negotiation-tip={folder}/*" for folder in folders))
            return read_commits(git, head, bases)

        return self._commits.use(read)

    def read(self, action: Callable[[Revisions], T]) -> T:
        """Give an action the repository's files. It runs again if the mirror has to be rebuilt."""

        def with_files(git: Git) -> T:
            def fetch(objects: Collection[str], are_blobs: bool) -> None:
                if are_blobs:
                    self._commits.fetch_blobs(git, objects)
                else:
                    self._commits.fetch(git, objects, "--negotiation-tip=refs/latest/*")

            return action(Revisions(git, fetch))

        return self._commits.use(with_files)

    def keep(self, sha: str) -> None:
        """Fetch the default branch's tip under a name, so that later fetches can build on it."""
        refspec = f"+{sha}:refs/latest/default"
        self._commits.use(lambda git: self._commits.fetch(git, [refspec], "--negotiation-tip=refs/latest/*"))

    def patches(self, shas: Sequence[str]) -> dict[str, Patch]:
        def read(files: Revisions) -> dict[str, Patch]:
            return read_patches(files, sorted(files.available(unread)))

        if unread := [sha for sha in shas if sha not in self._patches]:
            self._patches |= dict.fromkeys(unread) | self.read(read)
        return {sha: patch for sha in shas if (patch := self._patches[sha])}

    def fork(self, fork_id: int, remote: Remote) -> Records:
        return Records(Cache(self._directory / f"fork-{fork_id}.git", remote), is_fork=True)

    def with_records(
        self, commits: Sequence[Commit], exclusions: Exclusions, records: Records | None = None
    ) -> list[Commit]:
        def edits(shas: Sequence[str]) -> dict[str, dict[str, Edit]]:
            return {sha: patch.edits for sha, patch in self.patches(shas).items()}

        return (records or self.records).read(
            lambda archive: attach_records(commits, Repository(archive, edits, exclusions))
        )

    def tidy(self) -> None:
        self._commits.tidy()
        self.records.cache.tidy()
