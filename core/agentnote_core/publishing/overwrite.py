"""GitHub has no conditional write. Find out afterwards whether ours overwrote an edit, and give the text back."""

from dataclasses import replace

from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.publishing.model import Check, Memory, Page, Plan, Revision, Write
from agentnote_core.publishing.placement import obey_skip
from agentnote_core.publishing.section import MAX_BODY_LENGTH, authors_text, digest, find_sections, is_intact, splice
from agentnote_core.redaction import redact
from agentnote_core.report.quoting import fence

# A write that never shows in the history did not happen; how long the history may lag is not documented.
PATIENCE = 600.0

_PART_LENGTH = 30_000
_APOLOGY = (
    "An edit to the description was saved at the moment that this App updated its report, and was overwritten. "
    "The description has changed again since, so here is the lost version"
)


def check_for(read: str, wrote: str, now: float) -> Check:
    return Check(digest(authors_text(read)), digest(wrote), now)


def settle_checks(page: Page, memory: Memory, now: float) -> Plan:
    """Drop the checks that the history settles, and plan the repair of the first that it shows to have lost text."""
    if not memory.checks:
        return Plan("", memory)
    history, words = page.history or (), digest(authors_text(page.body))
    for check in memory.checks:
        settled = replace(memory, checks=tuple(other for other in memory.checks if other != check))
        places = _places(history, check)
        if not places:
            memory = settled if now - check.at > PATIENCE else memory
            continue
        lost = history[places[0] + 1].body if places[0] + 1 < len(history) else None
        if lost is not None and digest(authors_text(lost)) not in (check.read, words):
            # A restoration of ours changes the words too, and the lost version does not have what it restored.
            untouched = words == check.read and all(revision.editor == "us" for revision in history[: places[0]])
            if page.is_open and untouched and digest(history[0].body or "") == digest(page.body):
                write = Write("description", _restored(lost, page.body))
                return Plan("Restored an edit that our write had overwritten.", settled, write, more=True)
            if page.is_open and asks_to_skip(lost) and not asks_to_skip(page.body):
                return replace(obey_skip(page, memory), more=True)
            if comment := _next_comment(lost, page):
                return Plan("Handed back an overwritten edit in a comment.", memory, comment, more=True)
        memory = settled
    return Plan("", memory)


def _places(history: tuple[Revision, ...], check: Check) -> list[int]:
    return [
        place
        for place, revision in enumerate(history)
        if revision.editor == "us" and digest(revision.body or "") == check.wrote
    ]


def _restored(lost: str, current: str) -> str:
    """Return the lost revision, with today's report if that takes nothing from it."""
    theirs, ours = find_sections(lost), find_sections(current)
    if not ours or asks_to_skip(lost) or not all(is_intact(section.text) for section in theirs):
        return lost
    body = splice(lost, theirs, ours[0].text)
    return body if len(body) <= MAX_BODY_LENGTH else lost


def _next_comment(lost: str, page: Page) -> Write | None:
    text = redact(authors_text(lost))
    parts = [text[start : start + _PART_LENGTH] for start in range(0, len(text), _PART_LENGTH)]
    for number, part in enumerate(parts, 1):
        marker = f"<!-- agentnote-recovered {digest(text)} {number} -->"
        if not any(comment.body.startswith(marker) for comment in page.comments):
            which = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
            return Write("comment", f"{marker}\n{_APOLOGY}{which}:\n\n{fence(part, 'markdown')}")
    return None
