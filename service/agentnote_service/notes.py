"""Add, edit, delete and answer notes for the agent."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime

from werkzeug.exceptions import Forbidden, NotFound

from agentnote_core.errors import InputError
from agentnote_core.report.model import Report
from agentnote_core.review.comments import find_suggestion, mark_reply
from agentnote_core.review.model import Anchor, Comment, Thread
from agentnote_core.review.notes import MAX_NOTES, NOTE_PREFIX, Note, place_notes, placement
from agentnote_core.store import notes
from agentnote_service.gate import Visitor
from agentnote_workers.runtime import Runtime


class Notes:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def all(self, visitor: Visitor, number: int) -> dict[int, Note]:
        with self._runtime.database.begin() as connection:
            return notes.load_notes(connection, visitor.job(number))

    def add(self, visitor: Visitor, number: int, report: Report, anchor: Anchor, body: str) -> Thread:
        """The anchor names the commit that the writer was looking at, which a push may have replaced since."""
        comment = self._comment(_writer(visitor), body)
        if len(self.all(visitor, number)) >= MAX_NOTES:
            raise InputError(f"a pull request can have at most {MAX_NOTES} notes")
        mirror = self._runtime.mirror(visitor.repository)
        placed = mirror.read(lambda files: place_notes({comment.id: anchor}, report, files))[comment.id]
        if placed.reason == "unavailable":
            raise InputError("that commit has no such lines in that file")
        with self._runtime.database.begin() as connection:
            notes.add_note(
                connection, visitor.job(number), Note(anchor, comment, placed, placement(report.base, report.head))
            )
        return replace(placed, comments=(comment,))

    def edit(self, visitor: Visitor, number: int, note_id: int, body: str) -> Thread:
        note, fresh = self._own(visitor, number, note_id), self._comment(visitor, body)
        if body != note.comment.body:
            comment = replace(fresh, id=note_id, created_at=note.comment.created_at, edited_at=fresh.created_at)
            note = replace(note, comment=comment)
            self._change(visitor, number, note_id, comment=comment, resolved_at=None)
        return replace(note.placed, comments=(note.comment,))

    def delete(self, visitor: Visitor, number: int, note_id: int) -> None:
        self._own(visitor, number, note_id)
        with self._runtime.database.begin() as connection:
            notes.delete_note(connection, visitor.job(number), note_id)

    def reply(self, visitor: Visitor, number: int, item_id: str, receipt: str, text: str) -> None:
        """A note keeps its latest answer."""
        reply = replace(self._comment(visitor, mark_reply(text, receipt)), by_agent=True)
        self._change(visitor, number, int(item_id.removeprefix(NOTE_PREFIX)), reply=reply)

    def resolve(self, visitor: Visitor, number: int, item_id: str) -> None:
        self._change(visitor, number, int(item_id.removeprefix(NOTE_PREFIX)), resolved_at=self._runtime.clock())

    def _own(self, visitor: Visitor, number: int, note_id: int) -> Note:
        note = self.all(_writer(visitor), number).get(note_id)
        if note is None:
            raise NotFound("This note no longer exists.")
        if note.comment.author != visitor.login:
            raise Forbidden("Only its author can change a note.")
        return note

    def _change(self, visitor: Visitor, number: int, note_id: int, **values: object) -> None:
        with self._runtime.database.begin() as connection:
            notes.change_note(connection, visitor.job(number), note_id, **values)

    def _comment(self, visitor: Visitor, body: str) -> Comment:
        now = datetime.fromtimestamp(self._runtime.clock(), UTC).isoformat()
        # Far above GitHub's own ids, and still exact in JavaScript.
        comment_id = 2**52 + secrets.randbits(51)
        return Comment(
            comment_id,
            visitor.login,
            False,
            body,
            "",
            now,
            suggestion=find_suggestion(body),
            from_dashboard=visitor.is_writer,
        )


def _writer(visitor: Visitor) -> Visitor:
    if not visitor.is_writer:
        raise Forbidden("Notes for the agent need write permission on the repository.")
    return visitor
