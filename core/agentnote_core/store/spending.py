"""The tokens that each call to a model used, and each installation's daily cap."""

import uuid
from dataclasses import asdict, fields
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from agentnote_core.explain.model import Count, Tokens, Usage
from agentnote_core.store.pulls import is_pull
from agentnote_core.store.schema import installations, model_calls
from agentnote_core.store.work import Job

DAY = 86_400


def reserve(
    connection: Connection, installation_id: int, job: Job, purpose: str, tokens: int, cap: int, now: float
) -> str | None:
    """Count a call before it is made, unless that would pass the cap of the UTC day. Return its id."""
    its = installations.c.id == installation_id
    connection.execute(update(installations).where(its).values(id=installation_id))  # Two calls must take turns here.
    today = model_calls.c.installation_id == installation_id, model_calls.c.at >= now - now % DAY
    if (connection.scalar(select(func.sum(model_calls.c.charged)).where(*today)) or 0) + tokens > cap:
        return None
    keys = {"id": uuid.uuid4().hex, "installation_id": installation_id, "repository_id": job.subject_id}
    connection.execute(insert(model_calls).values(**keys, number=job.number, purpose=purpose, at=now, charged=tokens))
    return str(keys["id"])


def report_tokens(connection: Connection, call: str, tokens: Tokens) -> None:
    charged = {} if tokens.input is None or tokens.output is None else {"charged": tokens.input + tokens.output}
    connection.execute(update(model_calls).where(model_calls.c.id == call).values(asdict(tokens) | charged))


def release(connection: Connection, call: str) -> None:
    connection.execute(delete(model_calls).where(model_calls.c.id == call))


def usage_of(connection: Connection, job: Job) -> dict[str, Usage]:
    calls = connection.execute(select(model_calls).where(is_pull(job, model_calls))).all()
    groups = {purpose: [call for call in calls if call.purpose == purpose] for purpose in ("notes", "chat")}
    return {name: _usage(list(group)) for name, group in (groups | {"both": list(calls)}).items()}


def _usage(calls: list[Any]) -> Usage:
    def count(name: str) -> Count:
        known = [tokens for call in calls if (tokens := getattr(call, name)) is not None]
        if calls and not known:
            return Count(None, "unavailable")
        return Count(sum(known), "complete" if len(known) == len(calls) else "partial")

    return Usage(len(calls), *(count(field.name) for field in fields(Tokens)))
