"""A pull request's stored results for one visitor, and the changes of state that the visitor may make."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from werkzeug.exceptions import Conflict, Forbidden, NotFound, ServiceUnavailable

from agentnote_core.errors import NotFoundError
from agentnote_core.github.pulls import PullRequest
from agentnote_core.github.responding import respond
from agentnote_core.report.model import Report
from agentnote_core.review.answering import answer
from agentnote_core.review.comments import fingerprints, item_id
from agentnote_core.review.model import Handled
from agentnote_core.review.notes import NOTE_PREFIX, with_notes
from agentnote_core.review.serving import View, answered_mark, resolved_mark, view_of
from agentnote_core.store import feedback, pulls, status, work
from agentnote_core.store.work import Priority
from agentnote_service.gate import Visitor
from agentnote_service.notes import Notes
from agentnote_workers.runtime import Runtime

BEHIND = "A newer push is still being read."

# No webhook announces a conversation comment, nor any change when the App polls.
_REFRESH_SECONDS = 30.0
_REPLY_SECONDS = 60.0


class Results:
    def __init__(self, runtime: Runtime, wake: Callable[[], None]) -> None:
        self._runtime, self._wake, self.notes = runtime, wake, Notes(runtime)

    def report(self, visitor: Visitor, number: int) -> Report:
        with self._runtime.database.begin() as connection:
            report = pulls.load_report(connection, visitor.job(number))
        if report is None:
            raise self.not_yet(visitor, number)
        return report

    def open_numbers(self, visitor: Visitor, owner: str, branch: str) -> list[int]:
        with self._runtime.database.begin() as connection:
            return pulls.numbers_from_branch(connection, visitor.repository.id, owner, branch)

    def view(self, visitor: Visitor, number: int) -> View:
        job, now = visitor.job(number), self._runtime.clock()
        with self._runtime.database.begin() as connection:
            stored, marks = feedback.load_feedback(connection, job), feedback.load_marks(connection, job)
            progress = status.sync_progress(connection, job, now)
        if stored is None or progress is None:
            raise self.not_yet(visitor, number)
        if notes := self.notes.all(visitor, number):
            stored = with_notes(stored, list(notes.values()), self.report(visitor, number))
        view = view_of(stored, visitor.login, marks)
        if progress.error:
            return replace(view, problems=(*view.problems, f"The last sync failed: {progress.error}."))
        if progress.awaited_head not in (None, stored.head):
            return replace(view, problems=(*view.problems, BEHIND))
        if (
            now - stored.read_at > _REFRESH_SECONDS
            and not progress.awaited_head
            and has_a_say(visitor, view.feedback.author)
        ):
            self.sync(visitor, number)
        return view

    def acknowledge(self, visitor: Visitor, number: int, receipts: Sequence[str]) -> list[Handled]:
        view, handled, marks = self._view_to_change(visitor, number), [], []
        for receipt in receipts:
            try:
                item = view.find(receipt)
            except NotFoundError:
                handled.append(Handled(item_id(receipt), "resolved", problem="No open feedback has this id."))
                continue
            if receipt == item.receipt or item.state == "resolved":
                marks += fingerprints(item)
                handled.append(Handled(item.id, "delivered" if item.state == "new" else item.state))
            else:
                handled.append(Handled(item.id, item.state, problem="This is not its current receipt. Read it again."))
        with self._runtime.database.begin() as connection:
            feedback.add_marks(connection, visitor.job(number), marks, self._runtime.clock())
        if any(review.id == done.id for review in view.feedback.reviews for done in handled):
            self.sync(visitor, number)  # An acknowledged summary leaves the follow-up comment.
        return handled

    def respond(self, visitor: Visitor, number: int, target: str, text: str | None, resolve: bool) -> Handled:
        item, job = self._view_to_change(visitor, number).find(target), visitor.job(number)
        assert visitor.user and visitor.login
        if item.id.startswith(NOTE_PREFIX):
            post, close = (
                partial(self.notes.reply, visitor, number, item.id),
                partial(self.notes.resolve, visitor, number, item.id),
            )
            with self._runtime.database.begin() as connection:
                feedback.add_marks(
                    connection, job, fingerprints(item) if target == item.receipt else [], self._runtime.clock()
                )
            return answer(item, target, text, resolve, post, close)
        database, clock, lock = self._runtime.database, self._runtime.clock, f"replying {item.id}"
        with database.begin() as connection:
            # A retry must not overtake the request that it repeats.
            if not feedback.take_mark(connection, job, lock, clock(), _REPLY_SECONDS):
                raise Conflict("Another reply to this is being posted. Try again in a moment.")
        try:
            pull = PullRequest(visitor.user, visitor.repository.id, visitor.repository.full_name, number)
            handled = respond(visitor.user, visitor.login, pull, item, target, text, resolve)
        finally:
            with database.begin() as connection:
                feedback.drop_mark(connection, job, lock)
        marks = {"answered": [answered_mark(item.receipt)], "resolved": [resolved_mark(item.id)]}
        with database.begin() as connection:
            feedback.add_marks(connection, job, marks.get(handled.state, []), clock())
        self.sync(visitor, number)
        return handled

    def sync(self, visitor: Visitor, number: int) -> None:
        with self._runtime.database.begin() as connection:
            work.mark_due(connection, visitor.job(number), self._runtime.clock())
        self._wake()

    def _view_to_change(self, visitor: Visitor, number: int) -> View:
        view = self.view(visitor, number)
        if not has_a_say(visitor, view.feedback.author):
            raise Forbidden("This needs the token of a user who has write permission or opened the pull request.")
        return view

    def not_yet(self, visitor: Visitor, number: int) -> Exception:
        """Say why nothing is stored. For a signed-in user, fetch a pull request from before the App's time."""
        job, now = visitor.job(number), self._runtime.clock()
        with self._runtime.database.begin() as connection:
            progress = status.sync_progress(connection, job, now)
        if progress is None:
            if visitor.user is None:
                return NotFound(f"The App has not seen pull request {number}.")
            found = visitor.user.pull(job.subject_id, number)
            sighting = pulls.Sighting(found.head.sha, found.base.sha, found.fingerprint, dormant=True)
            with self._runtime.database.begin() as connection:
                pulls.note_pull(connection, job, sighting, now, Priority.LIVE)
            self._wake()
        elif progress.error:
            return ServiceUnavailable(f"The pull request could not be read: {progress.error}.")
        return ServiceUnavailable("The pull request is still being read. Try again in a moment.", retry_after=1)


def has_a_say(visitor: Visitor, author: str | None) -> bool:
    return visitor.is_writer or (visitor.login is not None and visitor.login == author)
