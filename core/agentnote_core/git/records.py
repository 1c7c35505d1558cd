"""One remote's records, for the length of one job. Refs are fetched at depth 1, and blobs only as needed."""

from collections.abc import Callable
from typing import TypeVar

from agentnote_core.errors import GitError, NoMatchError
from agentnote_core.git.archive import GitArchive, Tips, local_tips
from agentnote_core.git.cache import Cache
from agentnote_core.git.command import Git
from agentnote_core.provenance.formats import NOTES_REFS

T = TypeVar("T")

_NEW_NOTES = "limit=512k"


class Records:
    def __init__(self, cache: Cache, *, is_fork: bool = False) -> None:
        self.cache, self._is_fork = cache, is_fork
        self._seen: Tips = {}

    @property
    def tips(self) -> dict[str, str | None]:
        """Where each ref that was asked for pointed."""
        return {ref: next(iter(tips), None) for ref, tips in self._seen.items()}

    def fetch_notes(self) -> None:
        self.read(lambda archive: archive.tips(NOTES_REFS))

    def read(self, action: Callable[[GitArchive], T]) -> T:
        def with_archive(git: Git) -> T:
            if not self._has_refs():
                self._seen = {ref: tips for ref, tips in self._seen.items() if not tips}
            find, fetch = (lambda refs: self._fetch(git, refs)), (lambda blobs: self.cache.fetch_blobs(git, blobs))
            try:
                return action(GitArchive(git, self._seen, find, fetch))
            except GitError:
                self._seen = {}
                raise

        return self.cache.use(with_archive)

    def _fetch(self, git: Git, refs: list[str]) -> Tips:
        # Once we have a notes ref, a fetch brings only what was added since, which saves asking for it by id.
        is_update = not self._is_fork and self._has_refs() and set(refs) <= set(NOTES_REFS)
        # A pattern, unlike a name, may match nothing.
        patterns = [f"{ref[:-1]}*{ref[-1]}" for ref in refs]
        refspecs = [f"+{pattern}:{pattern}" for pattern in patterns]
        try:
            self.cache.fetch(git, refspecs, "--depth=1", "--prune", blobs=_NEW_NOTES if is_update else "none")
        except NoMatchError:
            return {ref: [] for ref in refs}
        return local_tips(git, refs)

    def _has_refs(self) -> bool:
        return (self.cache.path / "shallow").exists()
