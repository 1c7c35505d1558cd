"""What placing a thread needs to know of a repository."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from agentnote_core.review.lines import LineMap


class Blamed(NamedTuple):
    """The commit that last changed a line, and where the line was in that commit."""

    sha: str
    path: str
    line: int


class Files(Protocol):
    def available(self, commits: Iterable[str]) -> set[str]:
        """Return those of the commits that can be read."""

    def merge_base(self, one: str, other: str) -> str | None: ...

    def load(self, files: Iterable[tuple[str, str]]) -> None:
        """Read these (commit, path) pairs in one batch, ahead of the questions below."""

    def exists(self, commit: str, path: str) -> bool: ...

    def lines(self, commit: str, path: str) -> Sequence[str] | None:
        """Return None for a file that is missing, binary or too large."""

    def line_map(self, old: tuple[str, str], new: tuple[str, str]) -> LineMap: ...

    def renames(self, old: str, new: str, paths: Iterable[str]) -> dict[str, str]:
        """Return the new names of those of the paths that were renamed."""

    def blame(self, base: str, head: str, paths: Iterable[str]) -> dict[str, list[Blamed]]:
        """Return each line of each file that can be blamed."""
