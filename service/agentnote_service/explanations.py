"""A pull request's explanation and chat, for one visitor."""

from dataclasses import replace
from typing import Any

from werkzeug.exceptions import Conflict, Forbidden, NotFound

from agentnote_core.errors import InputError
from agentnote_core.explain.chat import MAX_QUESTION_BYTES, Message
from agentnote_core.explain.model import Explanation
from agentnote_core.explain.serving import Stored, explanation_of, read_supplied
from agentnote_core.redaction import redact
from agentnote_core.store import chats, explanations, pulls, spending, work
from agentnote_core.store.work import Kind
from agentnote_service.gate import Visitor
from agentnote_service.results import Results, has_a_say
from agentnote_workers.explain import ask_for_explanation
from agentnote_workers.runtime import Runtime

_OFF = (
    "No model is set up here. That needs `AGENTNOTE_MODEL` on the service, `explain.enabled` in "
    "`.github/agentnote.yml`, and no skip marker in the description."
)


class Explanations:
    def __init__(self, runtime: Runtime, results: Results) -> None:
        self._runtime, self._results = runtime, results

    def get(self, visitor: Visitor, number: int) -> Explanation:
        report, job = self._results.report(visitor, number), visitor.job(number)
        with self._runtime.database.begin() as connection:
            stored, usage = explanations.load_explanation(connection, job), spending.usage_of(connection, job)
        return explanation_of(stored, report, bool(self._runtime.settings.model), usage)

    def supply(
        self, visitor: Visitor, number: int, head: str | None, change: Any, files: dict[str, Any]
    ) -> Explanation:
        report, job = self._results.report(visitor, number), visitor.job(number)
        with self._runtime.database.begin() as connection:
            heading = pulls.load_heading(connection, job)
        if not has_a_say(visitor, heading.author if heading else None):
            raise Forbidden("Uploading notes needs write permission, or being the pull request's author.")
        if head not in (None, report.head):
            raise Conflict(f"The pull request's head is {report.head[:7]}, and the notes are for another. Push first.")
        paths = {path for commit in report.commits for path in commit.paths}
        notes = read_supplied(report.head, change, files, paths, str(visitor.login))
        if not (notes.files or notes.change):
            raise InputError(
                "no note is valid" + "".join(f"; {f.path or 'change'}: {f.reason}" for f in notes.failed[:5])
            )
        with self._runtime.database.begin() as connection:
            explanations.change_explanation(connection, job, supplied=notes)
        return self.get(visitor, number)

    def refresh(self, visitor: Visitor, number: int, force: bool) -> None:
        report, stored = self._results.report(visitor, number), self._usable(visitor, number)
        ask_for_explanation(self._runtime, visitor.job(number), report, stored, force)

    def thread(self, visitor: Visitor, number: int, path: str) -> list[Message]:
        self._usable(visitor, number)
        report = self._results.report(visitor, number)
        if path and not any(path in commit.paths for commit in report.commits):
            raise NotFound("This change does not touch that file.")
        with self._runtime.database.begin() as connection:
            return chats.load_thread(connection, visitor.job(number), str(visitor.login), path)

    def ask(self, visitor: Visitor, number: int, path: str, question: str) -> None:
        if any(message.state == "waiting" for message in self.thread(visitor, number, path)):
            raise Conflict("Wait for the last answer, or cancel it.")
        if not 0 < len(question.strip().encode()) <= MAX_QUESTION_BYTES:
            raise InputError(f"a question must have some text, and at most {MAX_QUESTION_BYTES >> 10} KiB")
        head, job, now = self._results.report(visitor, number).head, visitor.job(number), self._runtime.clock()
        with self._runtime.database.begin() as connection:
            asked = chats.add_question(connection, job, str(visitor.login), path, head, redact(question.strip()), now)
            work.mark_due(connection, replace(job, kind=Kind.CHAT, number=asked), now)

    def cancel(self, visitor: Visitor, number: int, path: str) -> None:
        for message in self.thread(visitor, number, path)[-1:]:
            with self._runtime.database.begin() as connection:
                chats.settle(connection, message.id, "cancelled")

    def _usable(self, visitor: Visitor, number: int) -> Stored:
        if not visitor.is_writer:
            raise Forbidden("Asking the model needs write permission on the repository.")
        with self._runtime.database.begin() as connection:
            stored = explanations.load_explanation(connection, visitor.job(number))
        if stored.rules is None or not self._runtime.settings.model:
            raise Conflict(_OFF)
        return stored
