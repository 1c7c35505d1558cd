"""The geometry of the chart of AI ratio and recording coverage, in percent of its box."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from agentnote_core.store.listing import WEEK, Week

MOST_WEEKS = 26

_LEAST_WEEKS = 8


@dataclass(frozen=True)
class Column:
    x: float
    width: float
    label: str
    week: Week
    coverage: int
    ai_ratio: int | None


def columns(weeks: Sequence[Week]) -> list[Column]:
    """Lay out the last half year that had commits, leaving room for the weeks that had none."""
    weeks = [week for week in weeks if week.start > weeks[-1].start - MOST_WEEKS * WEEK]
    slots = max(round((weeks[-1].start - weeks[0].start) / WEEK) + 1, _LEAST_WEEKS) if weeks else 1
    return [
        Column(
            round(100 * (slots - (weeks[-1].start - week.start) / WEEK - 0.5) / slots, 2),
            round(70 / slots, 2),
            f"{datetime.fromtimestamp(week.start, UTC):%-d %b}",
            week,
            round(100 * week.recorded / week.commits),
            None if week.ai_ratio is None else round(week.ai_ratio),
        )
        for week in weeks
    ]
