"""The rows of a file's diff, with context around each change and around any line that must be seen."""

from collections.abc import Sequence, Set
from typing import Literal, NamedTuple

_CONTEXT = 3


class Hunk(NamedTuple):
    """As git numbers it: an empty side names the line before."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int


class Row(NamedTuple):
    kind: Literal["same", "added", "removed", "gap"]
    old: int | None = None
    new: int | None = None
    hidden: int = 0


def all_rows(hunks: Sequence[Hunk], new_length: int) -> list[Row]:
    rows: list[Row] = []
    old = new = 1
    for hunk in hunks:
        same = hunk.new_start + (not hunk.new_count) - new
        rows += [Row("same", old + step, new + step) for step in range(same)]
        old, new = old + same, new + same
        rows += [Row("removed", old + step) for step in range(hunk.old_count)]
        rows += [Row("added", None, new + step) for step in range(hunk.new_count)]
        old, new = old + hunk.old_count, new + hunk.new_count
    return rows + [Row("same", old + step, new + step) for step in range(new_length - new + 1)]


def fold(rows: Sequence[Row], old_lines: Set[int], new_lines: Set[int]) -> list[Row]:
    """Put a gap in the place of each run of rows that are far from a change and from the given lines."""
    marked = (i for i, row in enumerate(rows) if row.kind != "same" or row.old in old_lines or row.new in new_lines)
    shown = {near for index in marked for near in range(index - _CONTEXT, index + _CONTEXT + 1)}
    folded: list[Row] = []
    for index, row in enumerate(rows):
        if index in shown:
            folded.append(row)
        elif folded and folded[-1].kind == "gap":
            folded[-1] = Row("gap", hidden=folded[-1].hidden + 1)
        else:
            folded.append(Row("gap", hidden=1))
    return folded
