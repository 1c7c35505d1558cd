"""Read the piece of diff that GitHub keeps with a thread."""

import re

from agentnote_core.review.model import Side

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")


def hunk_lines(hunk: str, side: Side) -> dict[int, str]:
    """Return one side's lines by their numbers."""
    first, *rows = hunk.split("\n")
    header = _HEADER.match(first)
    if header is None:
        return {}
    start, mark = (int(header[1]), "-") if side == "LEFT" else (int(header[2]), "+")
    return dict(enumerate((row[1:] for row in rows if row[:1] in (" ", mark)), start))
