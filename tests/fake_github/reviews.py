"""What reviewers leave on the fake's pull requests, and who may do what there."""

import itertools
import re
import time
from dataclasses import dataclass, field

REVIEWER = ("User", "reviewer")

_ids = itertools.count(2**33)


@dataclass
class Grant:
    """A user's token. It reaches only what both the user's role and the grant allow."""

    login: str | None
    contents: str | None = "write"
    pull_requests: str | None = "write"
    of_the_app: bool = False


@dataclass(eq=False)
class Comment:
    """In the conversation, in a thread, or a review's summary."""

    body: str
    author: tuple | None
    state: str = "SUBMITTED"
    minimized: bool = False
    edits: int = 0
    updated: float = field(default_factory=time.time)
    id: int = field(default_factory=_ids.__next__)

    def edit(self, body):
        self.body, self.edits, self.updated = body, self.edits + 1, time.time()


@dataclass(eq=False)
class Thread:
    commit: str | None
    path: str
    line: int | None
    start_line: int | None
    side: str
    start_side: str | None
    hunk: str
    comments: list
    resolved: bool = False
    id: str = field(default_factory=lambda: f"PRRT_kw{next(_ids)}")

    def reply(self, body, author=REVIEWER, **options):
        self.comments.append(Comment(body, author, **options))
        return self.comments[-1]


def hunk_ending_at(diff, side, line):
    """Cut a file's diff as GitHub does: from the hunk's header to the commented line."""
    rows, numbers = [], {}
    for row in diff.split("\n"):
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            rows, numbers = [row], {"LEFT": int(header[1]) - 1, "RIGHT": int(header[2]) - 1}
        elif rows:
            rows.append(row)
            if row[:1] in (" ", "-" if side == "LEFT" else "+"):
                numbers[side] += 1
                if numbers[side] == line:
                    return "\n".join(rows)
    return ""
