"""Decide the next write that brings a pull request's report to where, and what, it should be."""

from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from agentnote_core.publishing.markup import SKIP_MARKER, asks_to_skip
from agentnote_core.publishing.model import Memory, OwnComment, Page, Plan, Revision, Write
from agentnote_core.publishing.section import (
    MAX_BODY_LENGTH,
    Section,
    digest,
    find_sections,
    has_remnant,
    has_seal,
    is_intact,
    plain,
    remove,
    room_in,
    seal,
    splice,
)

REPORT_COMMENT = "<!-- agentnote-pr-report -->"
MAX_RESTORES = 3

Render = Callable[[int], str | None]
"""Render the report in so many characters, if it can be done."""

_HELD = "Not written: a person edited the report in {place}. Delete the report there to get a fresh one."
_REMNANT = (
    "Not written: the description holds a report whose markers are gone, and we delete nothing without them. "
    "Delete what is left of it to get a fresh one."
)
_GAVE_UP = (
    f"Not written: the report was dropped or rewritten again after we restored it {MAX_RESTORES} times. "
    "It returns with the next push."
)


def place_report(page: Page, memory: Memory, render: Render, *, as_comment: bool) -> Plan:
    if memory.head != page.head:
        memory = replace(memory, head=page.head, restores=0)
    sections = find_sections(page.body)
    if as_comment:
        return _in_comment(page, memory, render, sections, "a comment")
    if refusal := _refusal(page, memory, sections):
        return refusal
    content = render(room_in(page.body, sections))
    if content is None:
        return _in_comment(page, memory, render, sections, "a comment, as the description has no room")
    text = seal(content)
    body = splice(page.body, sections, text)
    comments = _report_comments(page)
    stale = next((Write("comment", None, comment.id) for comment in comments if is_intact(comment.body)), None)
    write = Write("description", body) if plain(body) != plain(page.body) else None
    present = [section.text for section in sections] + [comment.body for comment in comments]
    return _plan(memory, text, present, [write, stale], "the description")


def withdraw_report(page: Page, memory: Memory, status: str) -> Plan:
    """Remove what we wrote and nobody has edited."""
    intact = [section for section in find_sections(page.body) if is_intact(section.text)]
    comments = [comment for comment in _report_comments(page) if is_intact(comment.body)]
    return _withdrawal(page, memory, status, remove(page.body, intact), comments)


def obey_skip(page: Page, memory: Memory) -> Plan:
    """Remove the report even if it was edited, keeping the lines that were added to it."""
    body = page.body
    for section in reversed(find_sections(body)):
        added = _added_lines(section.text, memory.written)
        body = body[: section.start] + added + body[section.end :] if added else remove(body, [section])
    if not asks_to_skip(body):
        body = f"{SKIP_MARKER}\n{body}"
    status = f"Not written: the description says {SKIP_MARKER}."
    return _withdrawal(page, memory, status, body, _report_comments(page))


def _withdrawal(page: Page, memory: Memory, status: str, body: str, comments: list[OwnComment]) -> Plan:
    writes = [Write("description", body)] if body != page.body else []
    writes += [Write("comment", None, comment.id) for comment in comments]
    if len(writes) <= 1 and not find_sections(body):
        memory = replace(memory, written=None, held=None)
    return Plan(status, memory, next(iter(writes), None), more=len(writes) > 1)


def _added_lines(section: str, written: str | None) -> str:
    if written is None or is_intact(section) or not has_seal(section):
        return ""
    lines = plain(section).split("\n")
    changes = SequenceMatcher(None, plain(written).split("\n"), lines).get_opcodes()
    return "\n".join(line for tag, _, _, start, end in changes if tag == "insert" for line in lines[start:end]).strip()


def _refusal(page: Page, memory: Memory, sections: list[Section]) -> Plan | None:
    if not sections:
        return Plan(_REMNANT, memory) if has_remnant(page.body) else None
    if all(is_intact(section.text) for section in sections):
        return None
    if memory.written is None and not any(has_seal(section.text) for section in sections):
        return None  # Left by Agent Note's Action, or an empty pair of markers from a template.
    held = Plan(_HELD.format(place="the description"), replace(memory, held=_digest_of(page.body)))
    if memory.held == held.memory.held:
        return held
    if page.history is None:
        return Plan(held.status, memory, needs_history=True)
    if not page.history or _digest_of(page.history[0].body or "") != held.memory.held:
        return Plan(held.status, memory)  # The history lags; the next sync asks again.
    return None if _only_bots_edited(page.history) else held


def _only_bots_edited(history: tuple[Revision, ...]) -> bool:
    """Walk back to when the section was last ours or absent. What we cannot see counts as a person's edit."""
    for newer, older in pairwise(history):
        if newer.body is None or older.body is None:
            return False
        if _digest_of(newer.body) != _digest_of(older.body) and newer.editor == "person":
            return False
        if all(is_intact(section.text) for section in find_sections(older.body)):
            return True
    return False


def _digest_of(body: str) -> str:
    return digest("\n".join(section.text for section in find_sections(body)))


def _in_comment(page: Page, memory: Memory, render: Render, sections: list[Section], place: str) -> Plan:
    comments = _report_comments(page)
    if not all(is_intact(comment.body) for comment in comments):
        return Plan(_HELD.format(place="our comment"), memory)
    text = seal(render(MAX_BODY_LENGTH) or "", REPORT_COMMENT, "")
    writes: list[Write | None] = []
    if not comments or plain(comments[0].body) != plain(text):
        writes.append(Write("comment", text, comments[0].id if comments else None))
    if intact := [section for section in sections if is_intact(section.text)]:
        writes.append(Write("description", remove(page.body, intact)))
    writes += [Write("comment", None, comment.id) for comment in comments[1:]]
    present = [comment.body for comment in comments] + [section.text for section in intact]
    return _plan(memory, text, present, writes, place)


def _plan(memory: Memory, text: str, present: list[str], wanted: list[Write | None], place: str) -> Plan:
    writes = [write for write in wanted if write]
    undone = memory.written is not None and plain(memory.written) not in map(plain, present)
    if writes and undone and plain(text) not in map(plain, present):
        if memory.restores >= MAX_RESTORES:
            return Plan(_GAVE_UP, memory)
        memory = replace(memory, restores=memory.restores + 1)
    memory = replace(memory, written=text, held=None)
    return Plan(f"The report is in {place}.", memory, next(iter(writes), None), more=len(writes) > 1)


def _report_comments(page: Page) -> list[OwnComment]:
    return [comment for comment in page.comments if comment.body.startswith(REPORT_COMMENT)]
