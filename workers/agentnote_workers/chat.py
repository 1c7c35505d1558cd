"""Answer one question."""

from agentnote_core.errors import AgentNoteError, InputError
from agentnote_core.explain.chat import Answer, Message, chat_request, read_chat_answer
from agentnote_core.git.revisions import Revisions
from agentnote_core.store import chats, explanations, pulls, repositories
from agentnote_core.store.work import Job, Kind, Lease, Outcome
from agentnote_workers.model import ask_model, snapshot_of
from agentnote_workers.runtime import Runtime


def answer_question(runtime: Runtime, lease: Lease) -> Outcome:
    """Someone is waiting, so a failure is shown to them and not tried again."""
    if message := _waiting(runtime, lease.job.number):
        try:
            answer, problem = _answer(runtime, Job(Kind.SYNC, lease.job.subject_id, message.number), message), None
        except AgentNoteError as error:
            answer, problem = None, error.sentence
        with runtime.database.begin() as connection:
            chats.settle(connection, message.id, "answered" if answer else "failed", answer, problem)
    return Outcome()


def _answer(runtime: Runtime, pull: Job, message: Message) -> Answer:
    with runtime.database.begin() as connection:
        repository, report = (
            repositories.load_repository(connection, pull.subject_id),
            pulls.load_report(connection, pull),
        )
        rules = explanations.load_explanation(connection, pull).rules
        earlier = [
            m for m in chats.load_thread(connection, pull, message.login, message.path) if m.head == message.head
        ]
    if rules is None or report is None or report.head != message.head or not runtime.settings.model:
        raise InputError("the pull request or its settings changed before this could be answered")
    snapshot = snapshot_of(runtime, repository, report, rules, numbered=True, only=message.path or None)
    request, trimmed = chat_request(snapshot, earlier, message.question)
    said = ask_model(
        runtime, repository, pull, "chat", request, rules, lambda: _waiting(runtime, message.id) is not None
    )

    def check(files: Revisions) -> Answer:
        files.available([message.head])
        return read_chat_answer(
            said, lambda path: len((path in snapshot.files and files.lines(message.head, path)) or ()), trimmed
        )

    return runtime.mirror(repository).read(check)


def _waiting(runtime: Runtime, message_id: int) -> Message | None:
    with runtime.database.begin() as connection:
        message = chats.load_message(connection, message_id)
    return message if message and message.state == "waiting" else None
