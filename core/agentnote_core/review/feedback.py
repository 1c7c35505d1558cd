"""Turn a discussion into feedback on the head. The service and the client both come through here."""

from collections.abc import Callable, Set
from dataclasses import replace

from agentnote_core.report.model import Report
from agentnote_core.review.files import Files
from agentnote_core.review.model import Discussion, Feedback, Thread
from agentnote_core.review.origins import add_prompts, find_responses, trace_commits, with_responses
from agentnote_core.review.pinning import pin_threads

LookUp = Callable[[Set[str]], dict[str, bool | None]]
"""Say which of these logins have write permission."""


def unplaced(discussion: Discussion, report: Report, look_up: LookUp, now: float) -> Feedback:
    """Return all that needs no git."""
    comments = [*discussion.replies, *(comment for item in discussion.items for comment in item.comments)]
    people = {comment.author.lower() for comment in comments if comment.author and not comment.is_bot}
    responses = find_responses(report) if comments else {}
    return Feedback(
        head=report.head,
        base=report.base,
        read_at=now,
        author=discussion.author,
        is_private=discussion.is_private,
        writers=look_up(people),
        reviews=tuple(with_responses(review, responses) for review in discussion.reviews),
        conversation=tuple(with_responses(item, responses) for item in discussion.conversation),
        replies=discussion.replies,
        resolved=discussion.resolved,
        problems=discussion.problems,
    )


def place_threads(
    discussion: Discussion, report: Report, files: Files, earlier: Feedback | None = None
) -> tuple[Thread, ...]:
    """Pin the threads. Until the next push, those that were placed earlier cost no git work."""
    is_current = earlier is not None and (earlier.head, earlier.base) == (report.head, report.base)
    placed = {thread.id: thread for thread in earlier.threads} if earlier and is_current else {}
    if fresh := [(item, anchor) for item, anchor in discussion.threads if item.id not in placed]:
        pinned = pin_threads(fresh, files, report.base, report.head)
        placed |= {thread.id: thread for thread in trace_commits(pinned, files, report)}
    responses = find_responses(report)
    threads = [with_responses(replace(placed[item.id], **vars(item)), responses) for item, _ in discussion.threads]
    return tuple(add_prompts(threads, report))


def without_prompts(feedback: Feedback) -> Feedback:
    return replace(feedback, threads=tuple(map(Thread.without_prompts, feedback.threads)))
