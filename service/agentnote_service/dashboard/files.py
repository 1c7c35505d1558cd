"""What the files view shows of each file: who wrote it, the prompts beside it, and the threads under its lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agentnote_core.git.changes import FileChange
from agentnote_core.provenance.model import Writer
from agentnote_core.report.paths import Kind, kind_of
from agentnote_core.report.reasons import Evidence, FileReasons, writer_at
from agentnote_core.report.requests import Turn
from agentnote_core.report.story import Story
from agentnote_core.review.diff import Row, fold
from agentnote_core.review.model import Thread
from agentnote_service.dashboard.diffs import MAX_ROWS, Comparison, FileDiff


@dataclass(frozen=True)
class Listed:
    change: FileChange
    writers: list[Writer]
    is_folded: bool
    size: int | None
    threads: list[Thread]


@dataclass(frozen=True)
class Line:
    row: Row
    writer: Writer | None
    threads: Sequence[Thread]


class FilesView:
    def __init__(self, story: Story, comparison: Comparison, threads: Sequence[Thread]) -> None:
        self.story, self.comparison, self._reasons = story, comparison, FileReasons(story)
        self.outdated = [thread for thread in threads if thread.reason or thread.path not in comparison.files]
        self._threads: dict[str, list[Thread]] = defaultdict(list)
        for thread in (thread for thread in threads if not thread.reason):
            self._threads[thread.path].append(thread)

    def listed(self, path: str) -> Listed:
        kind, threads = self.story.weights.kinds.get(path) or kind_of(path), self._threads.get(path, [])
        is_generated = kind in (Kind.GENERATED, Kind.LOCK) or path in self._flagged
        writers: list[Writer] = [w for w in self._writers.get(path, ()) if w == "ai" or not is_generated] or ["unknown"]
        writers.sort()
        size = self.story.report.sizes.files.get(path)
        return Listed(self.comparison.files[path], writers, is_generated and not threads, size, threads)

    def needs_blame(self, path: str) -> bool:
        """With one commit and no ranges, each added line is that commit's."""
        commits = self._reasons.touching.get(path, [])
        has_ranges = any(f.claims for c in commits if c.record for f in c.record.files if f.path == path)
        is_renamed = self.comparison.files[path].old_path != path
        return (
            bool(self.story.report.base)
            and any(c.record for c in commits)
            and (len(commits) > 1 or has_ranges or is_renamed)
        )

    def prompts(self, path: str) -> tuple[Evidence, list[Turn]]:
        return self._reasons.prompts(path, self.comparison.files[path].old_path)

    def lines(self, path: str, diff: FileDiff, whole: bool) -> Iterator[Line]:
        under: dict[tuple[str, int | None], list[Thread]] = defaultdict(list)
        spans: dict[str, set[int]] = {"LEFT": set(), "RIGHT": set()}
        for thread in (thread for thread in self._threads.get(path, []) if thread.line):
            assert thread.line
            under[thread.side, thread.line].append(thread)
            start = thread.start_line if thread.start_side == thread.side and thread.start_line else thread.line
            spans[thread.side].update(range(start, thread.line + 1))
        commits, only = (
            {commit.sha: commit for commit in self.story.report.commits},
            self._reasons.touching.get(path, []),
        )

        def writer(line: int) -> Writer:
            if line <= len(diff.blamed):
                origin = diff.blamed[line - 1]
                return writer_at(commits[origin.sha], origin.path, origin.line) if origin.sha in commits else "unknown"
            return writer_at(only[0], path, line) if len(only) == 1 and not self.needs_blame(path) else "unknown"

        for row in (diff.rows if whole else fold(diff.rows, spans["LEFT"], spans["RIGHT"]))[:MAX_ROWS]:
            threads = [*under.get(("LEFT", row.old), ()), *under.get(("RIGHT", row.new), ())]
            yield Line(row, writer(row.new) if row.kind == "added" and row.new else None, threads)

    @cached_property
    def _writers(self) -> dict[str, set[Writer]]:
        writers: dict[str, set[Writer]] = defaultdict(set)
        for record in self.story.report.records:
            for file in record.files:
                writers[file.path].add(record.writer_of(file))
                writers[file.path].update(["human"] if any(not claim.by_ai for claim in file.claims) else [])
        return {path: found - {"unknown"} for path, found in writers.items()}

    @cached_property
    def _flagged(self) -> set[str]:
        return {file.path for record in self.story.report.records for file in record.files if file.generated}
