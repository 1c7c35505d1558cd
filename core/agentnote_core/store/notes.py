"""Notes for the agent. Their text and their place are apart, so that a sync cannot undo an edit."""

from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, insert, select, update

from agentnote_core.review.model import Anchor, Comment, Thread
from agentnote_core.review.notes import Note
from agentnote_core.store.columns import as_columns
from agentnote_core.store.pulls import is_pull
from agentnote_core.store.schema import notes
from agentnote_core.store.work import Job

_JSON: dict[str, TypeAdapter[Any]] = {
    "anchor": TypeAdapter(Anchor),
    "comment": TypeAdapter(Comment),
    "placed": TypeAdapter(Thread),
    "reply": TypeAdapter(Comment | None),
}


def load_notes(connection: Connection, job: Job) -> dict[int, Note]:
    found = {}
    for row in connection.execute(select(notes).where(is_pull(job, notes))).mappings():
        parsed = {name: adapter.validate_json(row[name] or "null") for name, adapter in _JSON.items()}
        found[row["id"]] = Note(**parsed, placed_at=row["placed_at"], resolved_at=row["resolved_at"])
    return dict(sorted(found.items(), key=lambda entry: entry[1].comment.created_at))


def add_note(connection: Connection, job: Job, note: Note) -> None:
    keys = {"id": note.comment.id, "repository_id": job.subject_id, "number": job.number}
    connection.execute(insert(notes).values(**keys, **as_columns(vars(note), _JSON)))


def change_note(connection: Connection, job: Job, note_id: int, **values: Any) -> None:
    connection.execute(
        update(notes).where(is_pull(job, notes), notes.c.id == note_id).values(as_columns(values, _JSON))
    )


def delete_note(connection: Connection, job: Job, note_id: int) -> None:
    connection.execute(delete(notes).where(is_pull(job, notes), notes.c.id == note_id))
