"""Files at any commit, read in batches. What a partial clone lacks is fetched first, never lazily."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from agentnote_core.errors import GitError, LimitError, NoMatchError, RemoteError
from agentnote_core.git.blame import blame_lines, obtain_history
from agentnote_core.git.changes import MAX_RENAME_CANDIDATES, RAW, FileChange, parse_changes
from agentnote_core.git.command import Git
from agentnote_core.git.objects import list_blobs, object_sizes, obtain_blobs, read_blobs
from agentnote_core.review.diff import Hunk
from agentnote_core.review.files import Blamed
from agentnote_core.review.lines import LineMap, split_lines

MAX_FILE_BYTES = 4 * 2**20
MAX_TOTAL_BYTES = 64 * 2**20

Fetch = Callable[[Collection[str], bool], None]
"""Fetch objects by their ids: blobs if the flag is set, and otherwise commits."""

_SHA = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_GONE = re.compile(r"not our ref|unadvertised object")
_HUNK = re.compile(rb"^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", re.MULTILINE)


class Revisions:
    def __init__(self, git: Git, fetch: Fetch) -> None:
        self.git, self._fetch = git, fetch
        self._blobs: dict[tuple[str, str], str | None] = {}
        self._lines: dict[str | None, list[str] | None] = {None: None}
        self._maps: dict[tuple[str | None, str | None], LineMap] = {}
        self._room = MAX_TOTAL_BYTES

    def available(self, commits: Iterable[str]) -> set[str]:
        """A force-pushed commit can still be fetched by its id, until GitHub collects it."""
        wanted = sorted(set(filter(_SHA.fullmatch, commits)))
        present = set(object_sizes(self.git, wanted))
        return present | self._fetch_those_left([commit for commit in wanted if commit not in present])

    def merge_base(self, one: str, other: str) -> str | None:
        try:
            return self.git.text("merge-base", "--end-of-options", one, other)
        except NoMatchError:
            return None

    def load(self, files: Iterable[tuple[str, str]]) -> None:
        by_commit: dict[str, set[str]] = defaultdict(set)
        for commit, path in files:
            if (commit, path) not in self._blobs:
                by_commit[commit].add(path)
        for commit, paths in by_commit.items():
            found = self._locate(commit, paths)
            self._blobs |= {(commit, path): found.get(path) for path in paths}
        if by_commit:
            self._read({blob for blob in self._blobs.values() if blob and blob not in self._lines})

    def exists(self, commit: str, path: str) -> bool:
        return self._blob(commit, path) is not None

    def lines(self, commit: str, path: str) -> Sequence[str] | None:
        return self._lines[self._blob(commit, path)]

    def line_map(self, old: tuple[str, str], new: tuple[str, str]) -> LineMap:
        key = self._blob(*old), self._blob(*new)
        if key not in self._maps:
            self._maps[key] = LineMap(self._lines[key[0]] or (), self._lines[key[1]] or ())
        return self._maps[key]

    def renames(self, old: str, new: str, paths: Iterable[str]) -> dict[str, str]:
        wanted = set(paths)
        return {c.old_path: c.path for c in self.changes(old, new) if c.status == "R" and c.old_path in wanted}

    def changes(self, old: str, new: str) -> list[FileChange]:
        """Compare two trees. Past a limit, only a rename that left the content alone is seen as one."""
        compare = ("diff-tree", "-r", *RAW)
        exact = parse_changes(self.git.run(*compare, "--no-renames", old, new))
        gone, added = ([change for change in exact if change.status == status] for status in "DA")
        if not gone or not added:
            return exact
        if len(gone) + len(added) > MAX_RENAME_CANDIDATES:
            return parse_changes(self.git.run(*compare, "-M100%", old, new))
        self.obtain({blob for change in gone + added for blob in change.blobs})
        return parse_changes(self.git.run(*compare, "-M", old, new))

    def blame(self, base: str, head: str, paths: Iterable[str]) -> dict[str, list[Blamed]]:
        texts = [path for path in sorted(paths) if self.lines(head, path)]
        if not texts:
            return {}
        obtain_history(self.git, self.obtain, f"{base}..{head}", texts)

        def blame(path: str) -> list[Blamed]:
            """A file that cannot be blamed loses its prompts, and nothing else."""
            with suppress(GitError):
                return list(blame_lines(self.git, [f"{base}..{head}"], path).values())
            return []

        with ThreadPoolExecutor(4) as pool:
            return dict(zip(texts, pool.map(blame, texts), strict=True))

    def start_of(self, base: str, head: str) -> str:
        """Return what a change is compared with. With no base, that is the head's first parent or the empty tree."""
        if self.available([base, head]) != {base, head} - {""}:
            raise RemoteError("GitHub no longer has the commits of this change")
        if base:
            return self.merge_base(base, head) or base
        parents = self.git.text("rev-parse", f"{head}^@").split()
        return parents[0] if parents else self.git.text("hash-object", "-t", "tree", "--stdin")

    def contents(self, blobs: Sequence[str | None]) -> list[Sequence[str] | None]:
        """Return each blob's lines: none for no blob, and None for one that is binary or too large."""
        self._read({blob for blob in blobs if blob and blob not in self._lines})
        return [self._lines[blob] if blob else [] for blob in blobs]

    def hunks(self, old_blob: str, new_blob: str) -> list[Hunk]:
        output = self.git.run("diff", "--no-color", "--no-ext-diff", "-U0", old_blob, new_blob)
        return [Hunk(int(a), int(b or 1), int(c), int(d or 1)) for a, b, c, d in _HUNK.findall(output)]

    def obtain(self, blobs: Collection[str]) -> dict[str, int]:
        """Make sure of these blobs, and return their sizes."""
        return obtain_blobs(self.git, blobs, lambda missing: self._fetch(missing, True))

    def _locate(self, commit: str, paths: set[str]) -> dict[str, str]:
        return list_blobs(self.git, commit, paths)

    def _blob(self, commit: str, path: str) -> str | None:
        if (commit, path) not in self._blobs:
            self.load([(commit, path)])
        return self._blobs[commit, path]

    def _read(self, blobs: set[str]) -> None:
        sizes = self.obtain(blobs)
        small = [blob for blob in blobs if sizes.get(blob, 0) <= MAX_FILE_BYTES]
        self._room -= sum(sizes.get(blob, 0) for blob in small)
        if self._room < 0:
            raise LimitError(f"the commented files are larger than {MAX_TOTAL_BYTES >> 20} MiB in all")
        self._lines |= dict.fromkeys(blobs)
        for blob, content in read_blobs(self.git, small).items():
            self._keep(blob, content)

    def _keep(self, blob: str, content: bytes) -> None:
        self._lines[blob] = None if b"\0" in content[:8000] else split_lines(content.decode(errors="replace"))

    def _fetch_those_left(self, commits: list[str]) -> set[str]:
        """One commit that is gone fails the whole fetch, so halve until the rest come through."""
        try:
            if commits:
                self._fetch(commits, False)
            return set(commits)
        except RemoteError as error:
            if not _GONE.search(str(error)):
                raise
        half = len(commits) // 2
        return self._fetch_those_left(commits[:half]) | self._fetch_those_left(commits[half:]) if half else set()
