"""A change's files and their diffs, read from the mirror once and then kept for a while."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cachetools import LRUCache
from markupsafe import Markup

from agentnote_core.git.changes import FileChange
from agentnote_core.git.revisions import Revisions
from agentnote_core.report.model import Report
from agentnote_core.review.diff import Hunk, Row, all_rows
from agentnote_core.review.files import Blamed
from agentnote_service.allowance import Allowance
from agentnote_service.dashboard.text import highlight
from agentnote_service.gate import Visitor

T = TypeVar("T")

MAX_FILES = 5_000
MAX_ROWS = 20_000

_KEPT_ROWS = 200_000


@dataclass(frozen=True)
class Comparison:
    base: str
    head: str
    files: dict[str, FileChange]
    left_out: int

    def __len__(self) -> int:
        return len(self.files)


@dataclass(frozen=True)
class FileDiff:
    rows: list[Row] = field(default_factory=list)
    old: list[Markup] = field(default_factory=list)
    new: list[Markup] = field(default_factory=list)
    blamed: list[Blamed] = field(default_factory=list)
    remark: str | None = None
    """Why there are no rows."""

    def __len__(self) -> int:
        return len(self.rows) + 1


class Diffs:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance, self._lock = allowance, threading.Lock()
        self._kept: LRUCache[tuple[object, ...], Any] = LRUCache(_KEPT_ROWS, lambda kept: len(kept) + 10)

    def compare(self, visitor: Visitor, report: Report) -> Comparison:
        """With no base, the report is of one commit."""

        def read(files: Revisions) -> Comparison:
            base = files.start_of(report.base, report.head)
            changes = sorted(files.changes(base, report.head), key=lambda change: change.path.rpartition("/"))
            shown = {change.path: change for change in changes[:MAX_FILES]}
            return Comparison(base, report.head, shown, len(changes) - len(shown))

        return self._keep(visitor, (report.base, report.head), read)

    def file(self, visitor: Visitor, comparison: Comparison, path: str, needs_blame: bool) -> FileDiff:
        base, head, change = comparison.base, comparison.head, comparison.files[path]

        def read(files: Revisions) -> FileDiff:
            if change.old_blob == change.blob:
                return FileDiff(remark="Its content did not change." if change.blob else "This is a submodule.")
            files.available([base, head])
            old, new = files.contents([change.old_blob, change.blob])
            if old is None or new is None or len(old) + len(new) > 2 * MAX_ROWS:
                return FileDiff(remark="This file is binary, or too large to show.")
            both = change.old_blob and change.blob and files.hunks(change.old_blob, change.blob)
            rows = all_rows(both or [Hunk(min(len(old), 1), len(old), min(len(new), 1), len(new))], len(new))
            blamed = files.blame(base, head, [path]).get(path, []) if needs_blame else []
            removed = max((row.old or 0 for row in rows if row.kind == "removed"), default=0)
            return FileDiff(rows, highlight(change.old_path, old[:removed]), highlight(path, new), blamed)

        return self._keep(visitor, (base, head, path, needs_blame), read)

    def _keep(self, visitor: Visitor, key: tuple[object, ...], read: Callable[[Revisions], T]) -> T:
        key = visitor.repository.id, *key
        with self._lock:
            found: T | None = self._kept.get(key)
        if found is None:
            with self._allowance.mirror(visitor) as mirror:
                found = mirror.read(read)
            with self._lock:
                self._kept[key] = found
        return found
