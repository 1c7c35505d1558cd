"""Questions and their answers. Each person sees only their own."""

import secrets
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select, update

from agentnote_core.explain.chat import Answer, ChatState, Message
from agentnote_core.store.pulls import is_pull
from agentnote_core.store.schema import chats
from agentnote_core.store.work import Job

_ANSWER = TypeAdapter(Answer)


def add_question(connection: Connection, job: Job, login: str, path: str, head: str, question: str, now: float) -> int:
    """The id is also its job's number, so it is never one that an earlier question had."""
    while load_message(connection, message_id := secrets.randbelow(2**31 - 1) + 1):
        pass
    keys = {"id": message_id, "repository_id": job.subject_id, "number": job.number, "login": login, "path": path}
    connection.execute(insert(chats).values(**keys, head=head, question=question, asked_at=now, state="waiting"))
    return message_id


def load_message(connection: Connection, message_id: int) -> Message | None:
    row = connection.execute(select(chats).where(chats.c.id == message_id)).first()
    return _message(row) if row else None


def load_thread(connection: Connection, job: Job, login: str, path: str) -> list[Message]:
    query = select(chats).where(is_pull(job, chats), chats.c.login == login, chats.c.path == path)
    return list(map(_message, connection.execute(query.order_by(chats.c.asked_at))))


def settle(
    connection: Connection, message_id: int, state: ChatState, answer: Answer | None = None, problem: str | None = None
) -> None:
    """Only a waiting question can be settled, so an answer cannot undo a cancellation."""
    values = {"state": state, "answer": answer and _ANSWER.dump_json(answer).decode(), "problem": problem}
    connection.execute(update(chats).where(chats.c.id == message_id, chats.c.state == "waiting").values(values))


def _message(row: Any) -> Message:
    answer = _ANSWER.validate_json(row.answer) if row.answer else None
    return Message(row.id, row.number, row.login, row.path, row.head, row.question, row.state, answer, row.problem)
