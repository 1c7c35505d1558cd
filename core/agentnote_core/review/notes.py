"""Notes for the agent, written on the dashboard. To an agent each is a thread like any other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentnote_core.report.model import Report
from agentnote_core.review.feedback import place_threads
from agentnote_core.review.files import Files
from agentnote_core.review.model import Anchor, Comment, Discussion, Feedback, Item, Thread
from agentnote_core.review.origins import add_prompts
from agentnote_core.review.pinning import outdated

NOTE_PREFIX = "note-"
MAX_NOTE_LENGTH = 10_000
MAX_NOTES = 500


@dataclass(frozen=True)
class Note:
    anchor: Anchor
    comment: Comment
    placed: Thread
    """It holds no comment and no prompt, so that neither can go stale here."""
    placed_at: str
    reply: Comment | None = None
    resolved_at: float | None = None


def place_notes(anchors: dict[int, Anchor], report: Report, files: Files) -> dict[int, Thread]:
    threads = tuple((Item(id=f"{NOTE_PREFIX}{key}", url="", comments=()), anchor) for key, anchor in anchors.items())
    placed = place_threads(Discussion(None, True, threads), report, files)
    return dict(zip(anchors, map(Thread.without_prompts, placed), strict=True))


def placement(base: str, head: str) -> str:
    return f"{base}..{head}"


def with_notes(feedback: Feedback, notes: Sequence[Note], report: Report) -> Feedback:
    """Only a writer can add a note. The pull request's author can answer one, and need not be a writer."""
    open_notes = [note for note in notes if note.resolved_at is None]
    threads = [
        replace(
            note.placed
            if note.placed_at == placement(feedback.base, feedback.head)
            else outdated(note.placed, "unavailable"),
            comments=(note.comment, note.reply) if note.reply else (note.comment,),
        )
        for note in open_notes
    ]
    return replace(
        feedback,
        writers={str(note.reply.author).lower(): False for note in notes if note.reply} | feedback.writers,
        threads=(*feedback.threads, *add_prompts(threads, report)),
        resolved=(*feedback.resolved, *(note.placed.id for note in notes if note.resolved_at)),
    )
