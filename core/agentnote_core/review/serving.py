"""Choose what one caller receives: trusted comments only, and by default only what is new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agentnote_core.errors import NotFoundError
from agentnote_core.review.comments import answered_receipt, fingerprints, item_id, receipt_for
from agentnote_core.review.model import Feedback, Followup, Item, LeftOut, Review, State, Thread
from agentnote_core.review.trust import is_trusted

Marks = Mapping[str, float]
"""When each comment was acknowledged, by its fingerprint, and each item answered or resolved through us."""


@dataclass(frozen=True)
class View:
    """The feedback as one caller may read it."""

    feedback: Feedback
    items: tuple[Item, ...]
    withheld: int
    problems: tuple[str, ...]

    def find(self, id_or_receipt: str) -> Item:
        wanted = item_id(id_or_receipt)
        for item in self.items:
            if wanted == item.id or wanted in (str(comment.id) for comment in item.comments):
                return item
        if wanted in self.feedback.resolved:
            return Item(id=wanted, url="", comments=(), state="resolved")
        raise NotFoundError(f"no open feedback from a trusted author has the id {wanted[:100]!r}", 404)


def answered_mark(receipt: str) -> str:
    return f"answered {receipt}"


def resolved_mark(thread_id: str) -> str:
    return f"resolved {thread_id}"


def view_of(feedback: Feedback, caller: str | None, marks: Marks) -> View:
    comments = [comment for item in feedback.items for comment in item.comments]
    trust = {comment.id: is_trusted(comment, feedback, caller) for comment in (*comments, *feedback.replies)}
    replies = (comment for comment in (*comments, *feedback.replies) if comment.by_agent and trust[comment.id])
    answered = {answered_receipt(reply.body) for reply in replies}
    items = []
    for item in feedback.items:
        item = replace(item, comments=tuple(comment for comment in item.comments if trust[comment.id]))
        if seen := fingerprints(item):
            receipt = receipt_for(item)
            # Our own marks bridge the time until GitHub is read again; after that, GitHub knows best.
            state: State = "delivered" if all(mark in marks for mark in seen) else "new"
            if receipt in answered or marks.get(answered_mark(receipt), 0) >= feedback.read_at:
                state = "answered"
            if marks.get(resolved_mark(item.id), 0) >= feedback.read_at:
                state = "resolved"
            times = [marks[mark] for mark in (*seen, answered_mark(receipt)) if mark in marks and state != "new"]
            items.append(replace(item, receipt=receipt, state=state, delivered_at=max(times, default=None)))
    unknown = sum(trust[comment.id] is None for comment in comments)
    doubt = f"GitHub did not say whether the authors of {unknown} of the comments have write permission."
    withheld = sum(trust[comment.id] is False for comment in comments)
    return View(feedback, tuple(items), withheld, feedback.problems + ((doubt,) if unknown else ()))


def select(view: View, repository: str, number: int, *, everything: bool = False, only: str | None = None) -> Followup:
    """Return the new items; or all open ones; or the one named, in any state."""
    if only:
        candidates = [view.find(only)]
        chosen = [item for item in candidates if item.state != "resolved"]
    else:
        candidates = list(view.items)
        chosen = [item for item in candidates if item.state == "new" or (everything and item.state != "resolved")]
    skipped = Counter(item.state for item in candidates) - Counter(item.state for item in chosen)
    left_out = LeftOut(skipped["delivered"], skipped["answered"], skipped["resolved"])
    empty = Followup(repository, number, view.feedback.head, not view.problems, view.withheld, problems=view.problems)
    return with_items(replace(empty, left_out=left_out), chosen)


def with_items(followup: Followup, items: Sequence[Item]) -> Followup:
    threads = sorted((item for item in items if isinstance(item, Thread)), key=lambda t: (t.path, t.line or 0))
    return replace(
        followup,
        threads=tuple(thread for thread in threads if not thread.reason),
        outdated=tuple(thread for thread in threads if thread.reason),
        reviews=tuple(item for item in items if isinstance(item, Review)),
        conversation=tuple(item for item in items if not isinstance(item, Thread | Review)),
    )
