"""What a format is, and what it may ask of a repository."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from agentnote_core.provenance.generated import Exclusions
from agentnote_core.provenance.model import Commit, Record, RecordedFile

MAX_RECORD_BYTES = 4 * 2**20


class DamagedNoteError(ValueError):
    """The record cannot be read. The message quotes nothing from it."""


@dataclass(frozen=True)
class Edit:
    """What a commit did to one file."""

    added: tuple[int, ...] = ()
    deleted: int = 0


class Archive(Protocol):
    def tips(self, refs: Collection[str]) -> dict[str, str]:
        """Return those of the refs that exist."""

    def files(self, ref: str, paths: Collection[str]) -> dict[str, str]:
        """Return the id of each file at or under these paths of a ref."""

    def read(self, blobs: Collection[str]) -> dict[str, bytes]:
        """Read files in one batch, leaving out those larger than `MAX_RECORD_BYTES`."""


@dataclass(frozen=True)
class Repository:
    archive: Archive
    edits: Callable[[Sequence[str]], Mapping[str, Mapping[str, Edit]]]
    """Return, for each commit that can be compared, its edits by path."""
    exclusions: Exclusions


Found = dict[str, Record | DamagedNoteError]


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Sequence[Commit], Repository], Found]
    """Return the records of these commits, which come oldest first."""
    notes_ref: str | None = None
    """Fetched beside the commits, before anything is known about them."""
    other_refs: tuple[str, ...] = ()
    """How the names of its other refs begin."""
    find_links: Callable[[str], list[str]] = lambda message: []
    may_change: Callable[[Commit], bool] = lambda commit: False
    """Whether, in a repository that uses it, a commit's record may come or change with no trailer to say so."""
    advice: str = ""
    """Markdown on what to do when a promised record does not come."""


def read_notes(archive: Archive, ref: str, commits: Sequence[Commit]) -> dict[str, bytes | None]:
    """Return each commit's note, or None for one that is too large. Its path is the id, split to any depth."""
    shas = {commit.sha for commit in commits}
    listed = archive.files(ref, shas | {sha[:2] for sha in shas})
    blobs = {sha: blob for path, blob in listed.items() if (sha := path.replace("/", "")) in shas}
    contents = archive.read(set(blobs.values()))
    return {sha: contents.get(blob) for sha, blob in blobs.items()}


def as_text(content: bytes | None) -> str:
    if content is None:
        raise DamagedNoteError(f"it is larger than {MAX_RECORD_BYTES >> 20} MiB")
    return content.decode("utf-8-sig", "replace")


def changed_files(commit: Commit, by_ai: Collection[str], exclusions: Exclusions) -> list[RecordedFile]:
    """List a commit's files, for a format that has no flags of its own."""
    paths = [change.path for change in commit.changes]
    generated, ignored = exclusions.generated(paths), exclusions.ignored(paths)
    return [RecordedFile(path, path in by_ai, path in generated, path in ignored) for path in paths]
