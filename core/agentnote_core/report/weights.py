"""Estimate how many lines each commit changed in each file, without reading a blob.

GitHub gives the total for each commit and for each file; git says which commit touched which file. Scaling that table
in turn to both sets of totals (iterative proportional fitting) is exact wherever a file has one commit or a commit has
one file, and close elsewhere.
"""

from collections import defaultdict
from dataclasses import dataclass

from agentnote_core.provenance.model import Commit
from agentnote_core.report.model import Report
from agentnote_core.report.paths import Kind, kind_of

_ROUNDS = 8
_GUESS = 10.0
_DISCOUNT = 0.02


@dataclass(frozen=True)
class Weights:
    cells: dict[str, dict[str, float]]
    """By commit and path; generated, bundled and lock files count for little."""
    commits: dict[str, float]
    files: dict[str, float]
    kinds: dict[str, Kind]
    largest: tuple[str, ...]
    """The largest commit by weight, then the largest by plain line count if that is another."""

    def ranked(self, paths: set[str]) -> list[str]:
        return sorted(paths, key=lambda path: (-round(self.files.get(path, 0), 3), path))


def weigh(report: Report) -> Weights:
    commits = [commit for commit in report.commits if commit.record or not commit.is_merge]
    totals = {commit.sha: _total(commit, report) for commit in commits}
    lines = _fit({commit.sha: dict.fromkeys(commit.paths, _GUESS) for commit in commits}, totals, report)
    kinds = _kinds(report, {path for row in lines.values() for path in row})
    flagged = {file.path for record in report.records for file in record.files if file.generated}
    slight = flagged | {path for path, kind in kinds.items() if kind in (Kind.GENERATED, Kind.LOCK, Kind.ASSET)}
    cells = {
        sha: {path: size * (_DISCOUNT if path in slight else 1) for path, size in row.items()}
        for sha, row in lines.items()
    }
    by_commit = {sha: sum(row.values()) for sha, row in cells.items()}
    largest = [max(table, key=lambda sha: sum(table[sha].values())) for table in (cells, lines) if table]
    return Weights(cells, by_commit, _by_file(cells), kinds, tuple(dict.fromkeys(largest)))


def _total(commit: Commit, report: Report) -> int | None:
    if commit.sha in report.sizes.commits:
        return report.sizes.commits[commit.sha]
    lines = commit.record.attribution.lines if commit.record else None
    return lines.total_added + lines.deleted if lines else None


def _fit(
    table: dict[str, dict[str, float]], totals: dict[str, int | None], report: Report
) -> dict[str, dict[str, float]]:
    # Half a line keeps a rename or a binary file from vanishing, and every divisor above zero.
    for _ in range(_ROUNDS):
        sums = _by_file(table)
        scale = {path: max(size, 0.5) / sums[path] for path, size in report.sizes.files.items() if path in sums}
        for sha, row in table.items():
            scaled = {path: size * scale.get(path, 1) for path, size in row.items()}
            total = totals[sha]
            factor = max(total, 0.5) / sum(scaled.values()) if total is not None and row else 1
            table[sha] = {path: size * factor for path, size in scaled.items()}
    return table


def _by_file(table: dict[str, dict[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for row in table.values():
        for path, size in row.items():
            sums[path] += size
    return dict(sums)


def _kinds(report: Report, paths: set[str]) -> dict[str, Kind]:
    kinds = {path: kind_of(path) for path in paths}
    for path in paths.intersection(report.marked_generated):
        if kinds[path] not in (Kind.WORKFLOW, Kind.DEPENDENCY, Kind.LOCK):
            kinds[path] = Kind.GENERATED
    return kinds
