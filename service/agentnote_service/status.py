"""Say what happened to each pull request."""

from collections.abc import Iterator
from datetime import UTC, datetime

from agentnote_core.store.status import PullStatus


def describe(pull: PullStatus, now: float) -> Iterator[str]:
    synced = f"synced {_moment(pull.synced_at, now)}" if pull.synced_at else "not synced yet"
    yield " · ".join(filter(None, [f"{pull.repository}#{pull.number}", synced, pull.coverage]))
    if not pull.installed:
        yield "    The App is no longer installed on this repository, or is suspended."
    if pull.error:
        retry = (
            f"Next try {_moment(pull.due_at, now)}."
            if pull.due_at
            else "Parked: a push, `agentnote-app retry` or the next cleaning tries again."
        )
        yield f"    Failed: {pull.error}. {retry}"
    if pull.status:
        yield f"    {'Before that: ' if pull.error else ''}{pull.status}"
    if pull.installed and pull.due_at and now - pull.due_at > 60:
        yield f"    Due since {_moment(pull.due_at, now)}. If that lasts, run: agentnote-app doctor"


def _moment(time: float, now: float) -> str:
    seconds = abs(round(now - time))
    if seconds >= 7200:
        return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
    span = f"{seconds} s" if seconds < 120 else f"{seconds // 60} min"
    return f"{span} ago" if time <= now else f"in {span}"
