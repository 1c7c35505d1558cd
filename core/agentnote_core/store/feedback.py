"""Each pull request's review feedback, and which of it agents have acknowledged."""

from collections.abc import Iterable

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, select

from agentnote_core.review.feedback import without_prompts
from agentnote_core.review.model import Feedback
from agentnote_core.store.database import insert
from agentnote_core.store.pulls import is_pull, upsert_for_pull
from agentnote_core.store.schema import feedback, marks
from agentnote_core.store.work import Job

_FEEDBACK = TypeAdapter(Feedback)


def load_feedback(connection: Connection, job: Job) -> Feedback | None:
    stored = connection.scalar(select(feedback.c.feedback).where(is_pull(job, feedback)))
    return _FEEDBACK.validate_json(stored) if stored else None


def save_feedback(connection: Connection, job: Job, found: Feedback) -> None:
    upsert_for_pull(connection, feedback, job, {"feedback": _FEEDBACK.dump_json(found).decode()})


def forget_prompts(connection: Connection, job: Job) -> None:
    if stored := load_feedback(connection, job):
        save_feedback(connection, job, without_prompts(stored))


def load_marks(connection: Connection, job: Job) -> dict[str, float]:
    return {row.mark: row.at for row in connection.execute(select(marks.c.mark, marks.c.at).where(is_pull(job, marks)))}


def add_marks(connection: Connection, job: Job, names: Iterable[str], now: float) -> None:
    rows = [
        {"repository_id": job.subject_id, "number": job.number, "mark": name, "at": now} for name in sorted({*names})
    ]
    if rows:
        statement = insert(connection, marks).on_conflict_do_update(
            index_elements=list(marks.primary_key), set_={"at": now}
        )
        connection.execute(statement, rows)


def take_mark(connection: Connection, job: Job, name: str, now: float, seconds: float) -> bool:
    """Set a mark as a lock, unless someone set it less than so many seconds ago."""
    statement = insert(connection, marks).values(repository_id=job.subject_id, number=job.number, mark=name, at=now)
    taking = statement.on_conflict_do_update(
        index_elements=list(marks.primary_key), set_={"at": now}, where=marks.c.at < now - seconds
    )
    return connection.scalar(taking.returning(marks.c.at)) is not None


def drop_mark(connection: Connection, job: Job, name: str) -> None:
    connection.execute(delete(marks).where(is_pull(job, marks), marks.c.mark == name))
