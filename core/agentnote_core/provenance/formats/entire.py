"""Read Entire's checkpoints: each conversation's metadata and prompts, and never a transcript or another remote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from agentnote_core.provenance.fields import agents, documents, in_range, part, text, texts
from agentnote_core.provenance.model import Agent, Attribution, Commit, Interaction, Lines, Record, RecordedFile
from agentnote_core.provenance.reading import (
    Archive,
    DamagedNoteError,
    Format,
    Found,
    Repository,
    as_text,
    changed_files,
)
from agentnote_core.provenance.totals import UNKNOWN, by_files, by_lines
from agentnote_core.redaction import redact

_NAME = "Entire"
_OWN_REFS = "refs/entire/checkpoints/"
_SHARED_REFS = ("refs/heads/entire/checkpoints/v1", f"{_OWN_REFS}v2/main")
_TRAILER = re.compile(r"^[ \t]*(?i:Entire-Checkpoint):[ \t]*([0-9a-f]{12}|[0-9A-Z]{26})[ \t\r]*$", re.MULTILINE)
_SMALL_FILE = re.compile(r"metadata\.json|\d{1,3}/(?:metadata\.json|prompt\.txt)")
_ADVICE = (
    "Entire's checkpoints were not pushed to this repository. It sends them with `git push`, unless it is set to keep "
    "them local or in another repository. Only this one is read."
)


@dataclass(frozen=True)
class _Conversation:
    created_at: str
    session: str | None
    agents: tuple[Agent, ...]
    files: tuple[str, ...]
    prompts: list[str]
    lines: Lines | None


@dataclass(frozen=True)
class _Checkpoint:
    conversations: list[_Conversation]
    lines: Lines | None


def _read(commits: Sequence[Commit], repository: Repository) -> Found:
    named = {commit.sha: [link.id for link in commit.links if link.source == _NAME] for commit in commits}
    stored = _small_files({name for names in named.values() for name in names}, repository.archive)
    found: Found = {}
    told: dict[str | None, list[list[str]]] = {}
    counted: set[str] = set()
    for commit in commits:
        names = [name for name in named[commit.sha] if stored.get(name)]
        try:
            checkpoints = [_checkpoint(stored[name]) for name in names]
        except DamagedNoteError as error:
            found[commit.sha] = error
            continue
        if checkpoints:
            # A checkpoint's counts are those of the first commit that names it.
            is_whole = len(names) == len(named[commit.sha]) and counted.isdisjoint(names)
            found[commit.sha] = _record(commit, checkpoints, is_whole, told, repository)
            counted.update(names)
    return found


def _small_files(names: set[str], archive: Archive) -> dict[str, dict[str, bytes | None]]:
    """Return each checkpoint's files, from its own ref if it has one, and else from its folder in a shared ref."""
    if not names:
        return {}
    own = {name: f"{_OWN_REFS}{name[-2:]}/{name}" for name in names}
    archive.tips([*own.values(), *_SHARED_REFS])
    blobs = {name: archive.files(ref, ["."]) for name, ref in own.items()}
    for ref in _SHARED_REFS:
        folders = {f"{name[:2]}/{name[2:]}": name for name in names if not blobs[name] and len(name) == 12}
        for path, blob in archive.files(ref, folders).items():
            if path[:13] in folders:
                blobs[folders[path[:13]]][path[14:]] = blob
    small = {name: {p: blob for p, blob in files.items() if _SMALL_FILE.fullmatch(p)} for name, files in blobs.items()}
    contents = archive.read({blob for files in small.values() for blob in files.values()})
    return {name: {path: contents.get(blob) for path, blob in files.items()} for name, files in small.items()}


def _checkpoint(files: dict[str, bytes | None]) -> _Checkpoint:
    def document(path: str) -> dict[str, Any]:
        return documents(as_text(files[path]))[0] if path in files else {}

    conversations = []
    for folder in sorted({path.partition("/")[0] for path in files if "/" in path}, key=int):
        metadata = document(f"{folder}/metadata.json")
        prompts = as_text(files.get(f"{folder}/prompt.txt", b"")).replace("\r\n", "\n").split("\n\n---\n\n")
        if metadata.get("kind") != "agent_review":
            conversation = _Conversation(
                text(metadata, "created_at") or "",
                text(metadata, "session_id"),
                agents(text(metadata, "agent"), text(metadata, "model")),
                texts(metadata, "files_touched"),
                [prompt.strip() for prompt in prompts if prompt.strip()],
                _lines(part(metadata, "initial_attribution")),
            )
            conversations.append(conversation)
    # Each conversation counts the whole commit, so their figures cannot be added.
    alone = conversations[0].lines if len(conversations) == 1 else None
    return _Checkpoint(conversations, _lines(part(document("metadata.json"), "combined_attribution")) or alone)


def _lines(counts: dict[str, Any]) -> Lines | None:
    """Entire often reports a false zero, so zero is unknown."""
    agent, total = counts.get("agent_lines", 0), counts.get("total_committed", 0)
    if not (in_range(agent) and in_range(total) and agent >= 1 and total >= 1):
        return None
    removed = (counts.get(key, 0) for key in ("human_removed", "agent_removed"))
    return Lines(int(min(agent, total)), int(total), int(sum(filter(in_range, removed))))


def _record(
    commit: Commit,
    checkpoints: list[_Checkpoint],
    is_whole: bool,
    told: dict[str | None, list[list[str]]],
    repository: Repository,
) -> Record:
    conversations = sorted((c for found in checkpoints for c in found.conversations), key=lambda c: c.created_at)
    interactions = []
    for conversation in conversations:
        earlier = told.setdefault(conversation.session, [])
        shared = max((_shared_start(prompts, conversation.prompts) for prompts in earlier), default=0)
        interactions += [Interaction(redact(p), session=conversation.session) for p in conversation.prompts[shared:]]
        earlier.append(conversation.prompts)
    files = changed_files(commit, {path for c in conversations for path in c.files}, repository.exclusions)
    last = next((c.prompts[-1] for c in reversed(conversations) if c.prompts), None)
    return Record(
        session_id=next((c.session for c in conversations), None),
        agents=tuple(dict.fromkeys(agent for c in conversations for agent in c.agents)),
        files=tuple(files),
        interactions=tuple(interactions),
        attribution=_attribution([found.lines for found in checkpoints], files) if is_whole else UNKNOWN,
        ongoing=redact(last) if last and not interactions else None,
    )


def _attribution(counts: list[Lines | None], files: list[RecordedFile]) -> Attribution:
    known = [lines for lines in counts if lines]
    if len(known) < len(counts):
        return UNKNOWN
    eligible = [file for file in files if file.eligible]
    if len(eligible) < len(files):
        # The counts are not by file, so excluded files cannot be taken out of them.
        return by_files(eligible) if any(file.by_ai for file in eligible) else UNKNOWN
    return by_lines(sum(known[1:], known[0]))


def _shared_start(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


FORMAT = Format(
    _NAME,
    _read,
    other_refs=(_OWN_REFS, _SHARED_REFS[0]),
    find_links=_TRAILER.findall,
    may_change=lambda commit: any(link.source == _NAME for link in commit.links),
    advice=_ADVICE,
)
