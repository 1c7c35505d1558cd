"""Keep the one follow-up comment: created once, edited in place, and only when reviewers have paused."""

from dataclasses import dataclass, replace

from agentnote_core.config import Config
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.publishing.model import FOLLOWUP_COMMENT, Memory, Page, Plan, Settling, Write
from agentnote_core.publishing.section import MAX_BODY_LENGTH, digest, is_intact, plain, seal
from agentnote_core.report.model import Report
from agentnote_core.review.digest import render_digest
from agentnote_core.review.feedback import without_prompts
from agentnote_core.review.model import Feedback, Followup, Review, Thread
from agentnote_core.review.serving import Marks, select, view_of

QUIET_SECONDS = 3.0
LONGEST_WAIT = 30.0

_ROOM = MAX_BODY_LENGTH - 2_000
_EDITED = "A person edited the follow-up comment. Delete it to get a fresh one with the next push."


@dataclass(frozen=True)
class Threads:
    """What the comment is made from."""

    feedback: Feedback
    marks: Marks
    repository: str
    number: int


def plan_followup(page: Page, report: Report, config: Config, threads: Threads, memory: Memory, now: float) -> Plan:
    comments, waiting = page.followup_comments, memory.settling
    memory = replace(memory, settling=None)
    if not page.is_open or asks_to_skip(page.body):
        return Plan("", memory)
    is_wanted = config.followup == "always" or (config.followup == "ai" and report.has_evidence)
    surplus = [comment for comment in comments[1 if is_wanted else 0 :] if is_intact(comment.body)]
    if surplus:
        return Plan("", replace(memory, followup_head=None), Write("comment", None, surplus[0].id), more=True)
    if not is_wanted:
        return Plan("", memory)
    if comments and not is_intact(comments[0].body):
        return Plan(_EDITED, memory)
    followup = _listed(threads, config)
    if not comments and (not followup.items or memory.followup_head == page.head):
        return Plan("", memory)  # Whoever deleted it is not notified again before the next push.
    text = seal(render_digest(followup, report.repo_url or "", _ROOM), FOLLOWUP_COMMENT, "")
    if comments and plain(comments[0].body) == plain(text):
        return Plan("", replace(memory, followup_head=page.head))
    since = waiting.since if waiting else now
    if waiting is None or waiting.text != digest(text):
        waiting = Settling(digest(text), since, min(now + QUIET_SECONDS, since + LONGEST_WAIT))
    follows_a_push = bool(comments) and memory.followup_head != page.head
    if now < waiting.until and not follows_a_push:
        return Plan("", replace(memory, settling=waiting))
    write = Write("comment", text, comments[0].id if comments else None)
    return Plan("", replace(memory, followup_head=page.head), write)


def _listed(threads: Threads, config: Config) -> Followup:
    """Return the open threads, and the summaries that nobody has acknowledged."""
    may_quote = config.pr_output != "none" and config.withhold == "nothing"
    view = view_of(threads.feedback if may_quote else without_prompts(threads.feedback), None, threads.marks)
    items = [
        replace(item, state="new") if item.state == "delivered" else item
        for item in view.items
        if isinstance(item, Thread) or (isinstance(item, Review) and item.state == "new")
    ]
    return select(replace(view, items=tuple(items)), threads.repository, threads.number, everything=True)
