"""The refs that hold records, read in batches."""

from collections.abc import Callable, Collection

from agentnote_core.errors import GitError, LimitError
from agentnote_core.git.command import Git
from agentnote_core.git.objects import list_blobs, obtain_blobs, read_blobs
from agentnote_core.provenance.reading import MAX_RECORD_BYTES

MAX_TOTAL_BYTES = 32 * 2**20

Tips = dict[str, list[str]]
"""The commits to look in for each ref that was asked for: none if it does not exist, and in a clone perhaps two."""


class GitArchive:
    def __init__(
        self, git: Git, seen: Tips, find: Callable[[list[str]], Tips], fetch: Callable[[Collection[str]], None]
    ) -> None:
        self._git, self._seen, self._find, self._fetch = git, seen, find, fetch

    def tips(self, refs: Collection[str]) -> dict[str, str]:
        if unseen := sorted(set(refs) - set(self._seen)):
            self._seen |= self._find(unseen)
        return {ref: self._seen[ref][0] for ref in refs if self._seen[ref]}

    def files(self, ref: str, paths: Collection[str]) -> dict[str, str]:
        tips = self._seen[ref] if paths and self.tips([ref]) else []
        return {path: blob for tip in reversed(tips) for path, blob in list_blobs(self._git, tip, paths).items()}

    def read(self, blobs: Collection[str]) -> dict[str, bytes]:
        sizes = obtain_blobs(self._git, blobs, self._fetch)
        if len(sizes) < len(blobs):
            raise GitError("a record is missing from the repository")
        small = {blob: size for blob, size in sizes.items() if size <= MAX_RECORD_BYTES}
        if sum(small.values()) > MAX_TOTAL_BYTES:
            raise LimitError(f"the commits' notes are larger than {MAX_TOTAL_BYTES >> 20} MiB in all")
        return read_blobs(self._git, small)


def local_tips(git: Git, refs: list[str]) -> Tips:
    """A clone keeps a remote's branch under another name."""
    names = {ref: list(dict.fromkeys([ref, ref.replace("refs/heads/", "refs/remotes/origin/")])) for ref in refs}
    folders = {"/".join(name.split("/")[:4]) for both in names.values() for name in both}
    rows = git.text("for-each-ref", "--format=%(refname) %(objectname)", *folders).splitlines()
    present = dict(row.split(" ") for row in rows)
    return {ref: [present[name] for name in both if name in present] for ref, both in names.items()}
