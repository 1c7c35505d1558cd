"""A person who edits our report may be removing something private. Decide when that stops us writing, anywhere."""

from dataclasses import replace
from itertools import pairwise

from agentnote_core.publishing.model import Memory, Page, Plan, Revision
from agentnote_core.publishing.section import (
    BEGIN,
    END,
    Section,
    digest,
    find_sections,
    has_remnant,
    has_seal,
    is_intact,
)

_EDITED = "Not written: a person edited the report in {place}. Delete the report there to get a fresh one."
_EDITED_AND_DROPPED = (
    "Not written: a person edited the report, and then a bot removed it. "
    f"To get a fresh one, add the lines {BEGIN} and {END} to the description."
)
_REMNANT = (
    "Not written: the description holds a report whose markers are gone, and we delete nothing without them. "
    "Delete what is left of it to get a fresh one."
)


def find_hold(page: Page, memory: Memory, sections: list[Section], *, as_comment: bool) -> Plan | None:
    """Return a plan that writes nothing, if the report must be left as it is."""
    if not all(is_intact(comment.body) for comment in page.report_comments):
        return Plan(_EDITED.format(place="our comment"), memory)
    if sections and all(is_intact(section.text) for section in sections):
        return None
    was_here = (memory.written or "").startswith(BEGIN) or any(has_seal(section.text) for section in sections)
    if not sections and (was_here or not as_comment) and has_remnant(page.body, expected=was_here):
        return Plan(_REMNANT, memory)
    if not was_here and not memory.held:
        return None  # Any section was left by Agent Note's Action, or is a template's empty pair of markers.
    status = _EDITED.format(place="the description") if sections else _EDITED_AND_DROPPED
    held = Plan(status, replace(memory, held=_digest_of(sections)))
    if memory.held == held.memory.held:
        return held
    in_doubt = bool(sections or memory.held)
    if page.history is None or (in_doubt and _lags(page.history, sections)):
        return Plan("Not written yet: the report was changed, and we do not know by whom.", memory, needs_history=True)
    return held if _persons_edit_stands(page.history, unknown=in_doubt) else None


def _lags(history: tuple[Revision, ...], sections: list[Section]) -> bool:
    return not history or _digest_of(find_sections(history[0].body or "")) != _digest_of(sections)


def _persons_edit_stands(history: tuple[Revision, ...], *, unknown: bool) -> bool:
    """Walk back, past what other bots did, to the last change that a person or we made to the section."""
    for newer, older in pairwise(history):
        if newer.body is None or older.body is None:
            break
        after, before = find_sections(newer.body), find_sections(older.body)
        if newer.editor != "bot" and _digest_of(after) != _digest_of(before):
            # An edited section under our name is a person's, which we restored after overwriting it.
            asks_anew = not before and all(section.text.split() == f"{BEGIN} {END}".split() for section in after)
            return not asks_anew and not all(is_intact(section.text) for section in after)
        if before and all(is_intact(section.text) for section in before):
            return False
    return unknown


def _digest_of(sections: list[Section]) -> str:
    return digest("\n".join(section.text for section in sections))
