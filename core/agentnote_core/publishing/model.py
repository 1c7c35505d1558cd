"""What publishing reads, remembers and decides."""

from dataclasses import dataclass, replace
from typing import Literal

from agentnote_core.report.markdown import HEADING

REPORT_COMMENT = "<!-- agentnote-pr-report -->"
FOLLOWUP_COMMENT = "<!-- agentnote-followup -->"

Editor = Literal["us", "bot", "person"]


@dataclass(frozen=True)
class Revision:
    """A description as one edit left it. `body` is None where someone erased the revision."""

    body: str | None
    editor: Editor


@dataclass(frozen=True)
class OwnComment:
    id: int
    body: str


@dataclass(frozen=True)
class Page:
    """The parts of a pull request that we write to."""

    head: str
    is_open: bool
    body: str
    comments: tuple[OwnComment, ...] = ()
    history: tuple[Revision, ...] | None = None
    """Newest first; None if it was not read."""

    @property
    def report_comments(self) -> list[OwnComment]:
        """Known by the marker, or by the heading where someone has edited the marker away."""
        return [comment for comment in self.comments if comment.body.lstrip().startswith((REPORT_COMMENT, HEADING))]

    @property
    def followup_comments(self) -> list[OwnComment]:
        return [comment for comment in self.comments if comment.body.lstrip().startswith(FOLLOWUP_COMMENT)]


@dataclass(frozen=True)
class Check:
    """A write to the description that may have overwritten an edit, by digests of the text."""

    read: str
    wrote: str
    at: float


@dataclass(frozen=True)
class Settling:
    """A follow-up comment that waits for reviewers to pause."""

    text: str
    """Its digest."""
    since: float
    until: float


@dataclass(frozen=True)
class Memory:
    """What a pull request cannot tell us about our earlier writes."""

    written: str | None = None
    """The report that we last put or saw in place."""
    head: str = ""
    restores: int = 0
    """How often we undid what someone else did to the report, at that head."""
    held: str | None = None
    """The digest of a section that a person edited."""
    checks: tuple[Check, ...] = ()
    followup_head: str | None = None
    """The head at which the follow-up comment was last in place."""
    settling: Settling | None = None

    def at(self, head: str) -> "Memory":
        return self if head == self.head else replace(self, head=head, restores=0)


@dataclass(frozen=True)
class Write:
    """Set the description or a comment. A comment without an id is created, and one without a body deleted."""

    target: Literal["description", "comment"]
    body: str | None
    comment_id: int | None = None


@dataclass(frozen=True)
class Plan:
    status: str
    memory: Memory
    """To be kept once the write, if any, is made."""
    write: Write | None = None
    more: bool = False
    """Another write may follow this one."""
    needs_history: bool = False
