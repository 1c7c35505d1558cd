"""What we know and remember of each pull request."""

import json
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Table, and_, func, select, update

from agentnote_core.publishing.model import Memory
from agentnote_core.report.model import Heading, Report
from agentnote_core.store.database import insert
from agentnote_core.store.index import index_pull
from agentnote_core.store.schema import pulls, reports
from agentnote_core.store.work import Job, Kind, Priority, mark_due

_MEMORY = TypeAdapter(Memory)
_REPORT = TypeAdapter(Report)


@dataclass(frozen=True)
class Sighting:
    """A pull request as a webhook or a scan showed it. The commits are only a hint of what to fetch."""

    hinted_head: str
    hinted_base: str
    fingerprint: str
    dormant: bool = False


@dataclass(frozen=True)
class StoredPull:
    sighting: Sighting
    synced_head: str | None
    missing: dict[str, float]
    """When each awaited note was first missed."""
    memory: Memory
    heads: list[list[str]]
    """The commits of each head that a later one did not simply extend, oldest first."""
    head_seen_at: float | None
    hides_prompts: bool


@dataclass(frozen=True)
class Watch:
    """The refs that a sync read records from, and where they pointed."""

    tips: dict[str, str | None]
    fork_name: str | None = None
    fork_is_private: bool = False
    fork_tips: dict[str, str | None] = field(default_factory=dict)


_WATCH = TypeAdapter(Watch)


@dataclass(frozen=True)
class Result:
    report: Report
    heading: Heading
    status: str
    is_open: bool
    watch: Watch
    missing: dict[str, float]
    waiting_since: float | None
    """Since when a record may still come or change."""
    heads: list[list[str]]
    head_seen_at: float
    hides_prompts: bool
    """Whether its skip marker holds for its commits wherever else they appear."""


def note_pull(connection: Connection, job: Job, sighting: Sighting, now: float, priority: Priority) -> None:
    """Have a pull request synced, and keep what was seen of it."""
    mark_due(connection, job, now, priority)
    upsert_for_pull(connection, pulls, job, vars(sighting))


def mark_open_due(connection: Connection, repository_id: int, now: float) -> None:
    """Have a repository's open pull requests synced again, behind live work."""
    for number in open_numbers(connection, repository_id):
        mark_due(connection, Job(Kind.SYNC, repository_id, number), now, Priority.BACKGROUND)


def load_pull(connection: Connection, job: Job) -> StoredPull:
    row = connection.execute(select(pulls).where(is_pull(job))).one()
    return StoredPull(
        Sighting(row.hinted_head, row.hinted_base, row.fingerprint, row.dormant),
        row.synced_head,
        json.loads(row.missing or "{}"),
        _MEMORY.validate_json(row.memory or "{}"),
        json.loads(row.heads or "[]"),
        row.head_seen_at,
        bool(row.hides_prompts),
    )


def load_report(connection: Connection, job: Job) -> Report | None:
    stored = connection.scalar(select(reports.c.report).where(is_pull(job, reports)))
    return _parse_report(stored) if stored else None


@lru_cache(maxsize=8)
def _parse_report(stored: str) -> Report:
    """A page of files asks for the same report once for each file."""
    return _REPORT.validate_json(stored)


def load_heading(connection: Connection, job: Job) -> Heading | None:
    row = connection.execute(select(*(pulls.c[field.name] for field in fields(Heading))).where(is_pull(job))).first()
    return Heading(*row) if row and row.state else None


def wake_dormant(connection: Connection, job: Job) -> None:
    connection.execute(update(pulls).where(is_pull(job)).values(dormant=False))


def save_memory(connection: Connection, job: Job, memory: Memory, status: str | None = None) -> None:
    values = {"memory": _MEMORY.dump_json(memory).decode()} | ({"status": status} if status else {})
    connection.execute(update(pulls).where(is_pull(job)).values(values))


def save_result(connection: Connection, job: Job, result: Result, now: float) -> None:
    values: dict[str, Any] = {
        "synced_at": now,
        "synced_head": result.report.head,
        "is_open": result.is_open,
        "status": result.status,
        "watch": _WATCH.dump_json(result.watch).decode(),
        "heads": json.dumps(result.heads),
        "head_seen_at": result.head_seen_at,
        "missing": json.dumps(result.missing),
        "waiting_since": result.waiting_since,
        "coverage": result.report.coverage,
        "hides_prompts": result.hides_prompts,
        "from_fork": result.report.from_fork,
        **vars(result.heading),
    }
    connection.execute(update(pulls).where(is_pull(job)).values(values))
    _save_report(connection, job, result.report)
    index_pull(connection, job, result.heading, result.report)


def forget_prompts(connection: Connection, job: Job) -> None:
    if report := load_report(connection, job):
        _save_report(connection, job, report.without_prompts())


def fingerprints(connection: Connection, repository_id: int) -> dict[int, str]:
    rows = connection.execute(select(pulls.c.number, pulls.c.fingerprint).where(pulls.c.repository_id == repository_id))
    return {row.number: row.fingerprint for row in rows}


def open_numbers(connection: Connection, repository_id: int) -> list[int]:
    query = select(pulls.c.number).where(pulls.c.repository_id == repository_id, pulls.c.is_open, ~pulls.c.dormant)
    return sorted(connection.scalars(query))


def save_thread_state(connection: Connection, job: Job, state: str | None) -> None:
    connection.execute(update(pulls).where(is_pull(job)).values(thread_state=state))


def thread_states(connection: Connection, repository_id: int) -> dict[int, str]:
    """Return those of the open pull requests that have threads."""
    watched = (
        pulls.c.repository_id == repository_id,
        pulls.c.is_open,
        ~pulls.c.dormant,
        pulls.c.thread_state.is_not(None),
    )
    return {
        row.number: row.thread_state
        for row in connection.execute(select(pulls.c.number, pulls.c.thread_state).where(*watched))
    }


def numbers_from_branch(connection: Connection, repository_id: int, owner: str, branch: str) -> list[int]:
    """Return the open pull requests from a branch of this owner's repository."""
    is_owners = func.lower(pulls.c.head_repository).startswith(f"{owner.lower()}/", autoescape=True)
    query = select(pulls.c.number).where(pulls.c.repository_id == repository_id, pulls.c.is_open)
    return sorted(connection.scalars(query.where(pulls.c.branch == branch, is_owners)))


def is_known(connection: Connection, job: Job) -> bool:
    return connection.scalar(select(pulls.c.number).where(is_pull(job))) is not None


def awaiting_notes(connection: Connection, repository_id: int, since: float) -> list[tuple[int, Watch, float]]:
    """Return each waiting pull request's number, the notes it last saw, and when it last missed a new one."""
    query = select(pulls.c.number, pulls.c.watch, pulls.c.waiting_since)
    rows = connection.execute(query.where(pulls.c.repository_id == repository_id, pulls.c.waiting_since > since))
    return sorted((row.number, _WATCH.validate_json(row.watch), row.waiting_since) for row in rows)


def _save_report(connection: Connection, job: Job, report: Report) -> None:
    upsert_for_pull(connection, reports, job, {"report": _REPORT.dump_json(report).decode()})


def upsert_for_pull(connection: Connection, table: Table, job: Job, values: dict[str, Any]) -> None:
    statement = insert(connection, table).values(repository_id=job.subject_id, number=job.number, **values)
    changes = {name: statement.excluded[name] for name in values}
    connection.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes))


def is_pull(job: Job, table: Table = pulls) -> ColumnElement[bool]:
    return and_(table.c.repository_id == job.subject_id, table.c.number == job.number)
