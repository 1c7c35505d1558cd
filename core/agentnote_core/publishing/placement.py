"""Decide the next write that brings a pull request's report to where, and what, it should be."""

import re
from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher

from agentnote_core.publishing.holds import find_hold
from agentnote_core.publishing.markup import SKIP_MARKER, asks_to_skip
from agentnote_core.publishing.model import REPORT_COMMENT, Memory, OwnComment, Page, Plan, Write
from agentnote_core.publishing.section import (
    MAX_BODY_LENGTH,
    Section,
    find_sections,
    has_seal,
    is_intact,
    plain,
    remove,
    room_in,
    seal,
    splice,
)

MAX_RESTORES = 3

Render = Callable[[int], str | None]
"""Render the report in so many characters, if it can be done."""

_GAVE_UP = (
    f"Not written: the report was dropped or rewritten again after we restored it {MAX_RESTORES} times. "
    "It returns with the next push."
)


def place_report(page: Page, memory: Memory, render: Render, *, as_comment: bool) -> Plan:
    memory, sections = memory.at(page.head), find_sections(page.body)
    if hold := find_hold(page, memory, sections, as_comment=as_comment):
        return hold
    if as_comment:
        return _in_comment(page, memory, render, sections, "a comment")
    content = render(room_in(page.body, sections))
    if content is None:
        return _in_comment(page, memory, render, sections, "a comment, as the description has no room")
    text = seal(content)
    body = splice(page.body, sections, text)
    comments = page.report_comments
    stale = next((Write("comment", None, comment.id) for comment in comments), None)
    write = Write("description", body) if plain(body) != plain(page.body) else None
    present = [section.text for section in sections] + [comment.body for comment in comments]
    return _plan(memory, text, present, [write, stale], "the description")


def withdraw_report(page: Page, memory: Memory, status: str) -> Plan:
    """Remove what we wrote and nobody has edited."""
    intact = [section for section in find_sections(page.body) if is_intact(section.text)]
    comments = [comment for comment in page.report_comments if is_intact(comment.body)]
    return _withdrawal(page, memory, status, remove(page.body, intact), comments)


def obey_skip(page: Page, memory: Memory) -> Plan:
    """Remove the report even if it was edited, keeping the lines that were added to it."""
    body = page.body
    for section in reversed(find_sections(body)):
        added = _added_lines(section.text, memory.written)
        body = body[: section.start] + added + body[section.end :] if added else remove(body, [section])
    if not asks_to_skip(body):
        body = f"{SKIP_MARKER}\n{body}"
    memory = replace(memory, held=None, followup_head=None)
    status = f"Not written: the description says {SKIP_MARKER}."
    return _withdrawal(page, memory, status, body, page.report_comments + page.followup_comments)


def _withdrawal(page: Page, memory: Memory, status: str, body: str, comments: list[OwnComment]) -> Plan:
    writes = [Write("description", body)] if body != page.body else []
    writes += [Write("comment", None, comment.id) for comment in comments]
    memory = memory.at(page.head)
    if writes and memory.written is None:
        # Someone else put it there, and may be a bot that answers each removal.
        if memory.restores >= MAX_RESTORES:
            return Plan(f"{status} Something keeps putting a report back, so we stopped removing it.", memory)
        memory = replace(memory, restores=memory.restores + 1)
    if len(writes) <= 1 and not find_sections(body):
        memory = replace(memory, written=None)
    return Plan(status, memory, next(iter(writes), None), more=len(writes) > 1)


def _added_lines(section: str, written: str | None) -> str:
    if written is None or is_intact(section) or not has_seal(section):
        return ""
    ours, lines = plain(written).split("\n"), plain(section).split("\n")
    added = []
    for _, first, last, start, end in SequenceMatcher(None, ours, lines).get_opcodes():
        added += [] if any(ours[first:last]) else lines[start:end]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(added)).strip()


def _in_comment(page: Page, memory: Memory, render: Render, sections: list[Section], place: str) -> Plan:
    comments = page.report_comments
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
