"""The geometry of the chart of AI ratio and recording coverage, in percent of its box."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from agentnote_core.store.listing import DAY, Day

MOST_DAYS = 26 * 7

_SHOWN_BY_DAY = 31
_LEAST_COLUMNS = 7
# The epoch began on a Thursday, and a week begins on Monday.
_MONDAY = 4


@dataclass(frozen=True)
class Column:
    x: float
    width: float
    label: str
    commits: int
    recorded: int
    coverage: int
    ai_ratio: int | None
    """The mean over the commits that have one."""


def chart(days: Sequence[Day]) -> tuple[str, list[Column]]:
    """Lay out the last half year that had commits. Return the unit, "day" or "week", and the columns."""
    days = [day for day in days if day.number > days[-1].number - MOST_DAYS]
    if not days:
        return "day", []
    size = 1 if days[-1].number - days[0].number < _SHOWN_BY_DAY else 7
    periods = {slot: list(group) for slot, group in groupby(days, lambda day: (day.number - _MONDAY) // size)}
    used = max(periods) - min(periods) + 1
    slots, columns = max(used, _LEAST_COLUMNS), []
    for slot, group in periods.items():
        commits, recorded = sum(day.commits for day in group), sum(day.recorded for day in group)
        measured = sum(day.measured for day in group)
        column = Column(
            round(100 * (slot - min(periods) + (slots - used + 1) / 2) / slots, 2),
            round(70 / slots, 2),
            f"{datetime.fromtimestamp((slot * size + _MONDAY) * DAY, UTC):%-d %b}",
            commits,
            recorded,
            round(100 * recorded / commits),
            round(sum(day.ratio_sum for day in group) / measured) if measured else None,
        )
        columns.append(column)
    return "day" if size == 1 else "week", columns
