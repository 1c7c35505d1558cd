"""Each pull request's explanation, and the cache of notes that pull requests of one repository share."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, func, select, true, update

from agentnote_core.explain.model import Run
from agentnote_core.explain.serving import Stored
from agentnote_core.store.columns import as_columns
from agentnote_core.store.database import insert
from agentnote_core.store.pulls import is_pull, upsert_for_pull
from agentnote_core.store.schema import cached_notes, chats, explanations
from agentnote_core.store.work import Job

_JSON: dict[str, TypeAdapter[Any]] = {
    name: TypeAdapter(get_type_hints(Stored)[name]) for name in ("rules", "run", "supplied")
}
_KEYS_A_QUERY = 2_000


def load_explanation(connection: Connection, job: Job) -> Stored:
    row = connection.execute(select(explanations).where(is_pull(job, explanations))).mappings().first()
    values = {field.name: row[field.name] for field in fields(Stored) if row and row[field.name] is not None}
    return Stored(
        **{name: _JSON[name].validate_json(value) if name in _JSON else value for name, value in values.items()}
    )


def change_explanation(connection: Connection, job: Job, **values: Any) -> None:
    upsert_for_pull(connection, explanations, job, as_columns(values, _JSON))


def save_run(connection: Connection, job: Job, run: Run) -> bool:
    """Store a run's notes, unless something else is wanted by now."""
    current = update(explanations).where(is_pull(job, explanations), explanations.c.wanted == run.wanted)
    return bool(connection.execute(current.values(as_columns({"run": run}, _JSON))).rowcount)


def forget_prompts(connection: Connection, job: Job) -> None:
    """Notes and answers repeat the prompts."""
    connection.execute(
        update(explanations).where(is_pull(job, explanations)).values(rules=None, wanted=None, run=None, supplied=None)
    )
    connection.execute(delete(chats).where(is_pull(job, chats)))


def load_cached(
    connection: Connection, repository_id: int, keys: list[str], since: float, now: float
) -> dict[str, str]:
    found: dict[str, str] = {}
    for start in range(0, len(keys), _KEYS_A_QUERY):
        wanted = (
            cached_notes.c.repository_id == repository_id,
            cached_notes.c.key.in_(keys[start : start + _KEYS_A_QUERY]),
        )
        used = update(cached_notes).where(*wanted, cached_notes.c.made_at >= since).values(used_at=now)
        found |= {
            row.key: row.note for row in connection.execute(used.returning(cached_notes.c.key, cached_notes.c.note))
        }
    return found


def save_cached(connection: Connection, repository_id: int, notes: Mapping[str, str], now: float) -> None:
    for key, note in sorted(notes.items()):
        values = {"note": note, "made_at": now, "used_at": now}
        statement = insert(connection, cached_notes).values(repository_id=repository_id, key=key, **values)
        connection.execute(statement.on_conflict_do_update(index_elements=list(cached_notes.primary_key), set_=values))


def cache_size(connection: Connection) -> tuple[int, int, int]:
    """Return the notes, their characters, and the repositories that they are of."""
    sizes = (
        func.count(),
        func.sum(func.length(cached_notes.c.note)),
        func.count(cached_notes.c.repository_id.distinct()),
    )
    notes, characters, repositories = connection.execute(select(*sizes)).one()
    return notes, characters or 0, repositories


def drop_cached(connection: Connection, unused_since: float | None) -> int:
    old = true() if unused_since is None else cached_notes.c.used_at < unused_since
    return connection.execute(delete(cached_notes).where(old)).rowcount
