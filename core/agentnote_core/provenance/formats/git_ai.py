"""Read Git AI's notes: line ranges by key, then `---`, then JSON that says whose each key is."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from agentnote_core.provenance.fields import agents, documents, items, part, text
from agentnote_core.provenance.model import Agent, Claim, Commit, Interaction, Lines, Record
from agentnote_core.provenance.reading import (
    DamagedNoteError,
    Edit,
    Format,
    Found,
    Repository,
    as_text,
    changed_files,
    read_notes,
)
from agentnote_core.provenance.totals import UNKNOWN, by_lines
from agentnote_core.redaction import redact

NOTES_REF = "refs/notes/ai"

_DIVIDER = re.compile(r"^---\r?$", re.MULTILINE)
_ENTRY = re.compile(r"  (\S{1,200}) +(\d[\d,\- ]*)")
_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")
_EDITING_TOOL = re.compile(r"edit|write|replace|patch|create|delete_file", re.IGNORECASE)
_CACHED_BYTES = 2**17


@dataclass(frozen=True)
class _Session:
    agents: tuple[Agent, ...]
    interactions: tuple[Interaction, ...]


@dataclass(frozen=True)
class _Note:
    ranges: dict[str, list[Claim]]
    sessions: dict[str, _Session]


def _read(commits: Sequence[Commit], repository: Repository) -> Found:
    found: Found = {}
    notes: dict[str, _Note] = {}
    for sha, raw in read_notes(repository.archive, NOTES_REF, commits).items():
        try:
            notes[sha] = _parse_cached(raw) if raw and len(raw) <= _CACHED_BYTES else _parse(raw)
        except DamagedNoteError as error:
            found[sha] = error
    edits = repository.edits(list(notes)) if notes else {}
    # A key is sometimes defined only in another commit's note.
    known = {key: session.agents for note in notes.values() for key, session in note.sessions.items()}
    noted = (commit for commit in commits if commit.sha in notes)
    return found | {c.sha: _record(c, notes[c.sha], edits.get(c.sha), known, repository) for c in noted}


def _record(
    commit: Commit,
    note: _Note,
    edits: Mapping[str, Edit] | None,
    known: dict[str, tuple[Agent, ...]],
    repository: Repository,
) -> Record:
    """Notes often claim lines that the commit did not add; only those that it did count."""
    claims = {path: _claims(note.ranges.get(path, []), edit.added) for path, edit in (edits or {}).items()}
    by_ai = {path: [claim for claim in found if claim.by_ai] for path, found in claims.items()}
    files = changed_files(commit, {path for path in by_ai if by_ai[path]}, repository.exclusions)
    counted = {file.path: edits[file.path] for file in files if edits and file.eligible and file.path in edits}
    lines = Lines(
        sum(claim.end - claim.start + 1 for path in counted for claim in by_ai[path]),
        sum(len(edit.added) for edit in counted.values()),
        sum(edit.deleted for edit in counted.values()),
    )
    writing = dict.fromkeys(claim.session or "" for found in by_ai.values() for claim in found)
    elsewhere = {claim.session for found in note.ranges.values() for claim in found} - set(writing) if writing else ()
    keys = [key for key in {**note.sessions, **writing} if key not in elsewhere]
    return Record(
        session_id=next(iter(keys), None),
        agents=tuple(dict.fromkeys(agent for key in keys for agent in known.get(key, ()))),
        files=tuple(replace(file, claims=claims.get(file.path, ())) for file in files),
        interactions=tuple(turn for key in keys if key in note.sessions for turn in note.sessions[key].interactions),
        attribution=UNKNOWN if edits is None else by_lines(lines),
    )


def _claims(ranges: list[Claim], added: tuple[int, ...]) -> tuple[Claim, ...]:
    """Where ranges overlap, the later one wins. Each line is visited once, however many ranges cover it."""
    left, owners = list(added), {}
    for claim in reversed(ranges):
        inside = slice(bisect_left(left, claim.start), bisect_right(left, claim.end))
        owners.update(dict.fromkeys(left[inside], claim))
        del left[inside]
    runs: list[Claim] = []
    for line, claim in sorted(owners.items()):
        if runs and (runs[-1].end + 1, runs[-1].session) == (line, claim.session):
            runs[-1] = Claim(runs[-1].start, line, claim.by_ai, claim.session)
        else:
            runs.append(Claim(line, line, claim.by_ai, claim.session))
    return tuple(runs)


def _parse(raw: bytes | None) -> _Note:
    parts = _DIVIDER.split(as_text(raw), maxsplit=1)
    if len(parts) < 2:
        raise DamagedNoteError("it has no --- line")
    ranges: dict[str, list[Claim]] = {}
    claims: list[Claim] = []
    for line in filter(str.strip, parts[0].replace("\r\n", "\n").split("\n")):
        if not line.startswith("  "):
            claims = ranges.setdefault(redact(line[1:-1] if line[0] == line[-1] == '"' else line), [])
        elif entry := _ENTRY.fullmatch(line):
            key = redact(entry[1].partition("::")[0])
            by_ai = key != "human" and not key.startswith("h_")
            spans = ((int(start), int(end or start)) for start, end in _RANGE.findall(entry[2]))
            claims += [Claim(start, end, by_ai, key if by_ai else None) for start, end in spans if start <= end]
    document = documents(parts[1])[0]
    records = part(document, "prompts") | part(document, "sessions")
    return _Note(ranges, {redact(key): _session(redact(key), part(records, key)) for key in records})


_parse_cached = lru_cache(maxsize=512)(_parse)


def _session(key: str, record: dict[str, Any]) -> _Session:
    agent = part(record, "agent_id")
    return _Session(
        agents(text(agent, "tool"), text(agent, "model")), tuple(_turns(key, items(record, "messages", dict)))
    )


def _turns(key: str, messages: list[dict[str, Any]]) -> Iterator[Interaction]:
    starts = [index for index, message in enumerate(messages) if message.get("type") == "user"]
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=False):
        replies = [message for message in messages[start:end] if message.get("type") == "assistant"]
        calls = [(text(m, "name") or "", part(m, "input")) for m in messages[start:end] if m.get("type") == "tool_use"]
        edits = (given for name, given in calls if _EDITING_TOOL.search(name))
        paths = (given.get(field) for given in edits for field in ("file_path", "target_file", "filePath", "path"))
        yield Interaction(
            prompt=text(messages[start], "text") or "",
            response=text(replies[-1], "text") if replies else None,
            files_touched=tuple(dict.fromkeys(redact(path) for path in paths if isinstance(path, str))),
            tools=tuple(dict.fromkeys(name for name, _ in calls if name)),
            session=key,
        )


FORMAT = Format("Git AI", _read, NOTES_REF, may_change=lambda commit: not (commit.record or commit.is_merge))
