"""Read Agent Note's notes: the current shape, the older flat one, and several joined by a squash."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from agentnote_core.provenance.fields import agents, documents, in_range, items, number, text, texts
from agentnote_core.provenance.joining import join_commits
from agentnote_core.provenance.model import (
    Attribution,
    Commit,
    Context,
    Interaction,
    Lines,
    Record,
    RecordedFile,
    Selection,
)
from agentnote_core.provenance.reading import DamagedNoteError, Format, Found, Repository, as_text, read_notes
from agentnote_core.redaction import redact

NOTES_REF = "refs/notes/agentnote"

# A squash may have buried the trailer mid-message.
_TRAILER = re.compile(r"^[ \t]*Agentnote-Session:[ \t]*([\w.:-]{1,200})[ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_CACHED_BYTES = 2**17
# Agent Note sets up a forced fetch of its ref. Without --refmap= that would replace the unpushed notes even here.
_ADVICE = """\
Most likely Agent Note's push of its notes was rejected, which happens silently once two people's notes have \
diverged. In the clone that made the commits, and before any `git pull` or `git fetch` can overwrite its notes, \
run the following. It keeps everyone's notes.

```sh
git fetch --refmap= origin +refs/notes/agentnote:refs/notes/origin-agentnote &&
  git notes --ref=agentnote merge -s union refs/notes/origin-agentnote
git push origin refs/notes/agentnote
```"""


def parse_note(raw: bytes | None) -> Record:
    """Parse and redact one commit's note."""
    return join_commits([_record(document) for document in documents(as_text(raw))])


# A push adds a commit or two; the others' notes need not be redacted again.
_parse_cached = lru_cache(maxsize=512)(parse_note)


def _read(commits: Sequence[Commit], repository: Repository) -> Found:
    found: Found = {}
    for sha, note in read_notes(repository.archive, NOTES_REF, commits).items():
        try:
            found[sha] = _parse_cached(note) if note and len(note) <= _CACHED_BYTES else parse_note(note)
        except DamagedNoteError as error:
            found[sha] = error
    return found


def _record(note: dict[str, Any]) -> Record:
    if "attribution" in note:
        files = tuple(map(_file, items(note, "files", dict)))
        attribution = _attribution(note["attribution"])
    elif "files_in_commit" in note:
        by_ai = set(items(note, "files_by_ai", str))
        files = tuple(RecordedFile(redact(path), path in by_ai) for path in items(note, "files_in_commit", str))
        attribution = _flat_attribution(note)
    else:
        raise DamagedNoteError("it has neither attribution nor files_in_commit")
    return Record(
        session_id=text(note, "session_id"),
        agents=agents(text(note, "agent"), text(note, "model")),
        files=files,
        interactions=tuple(map(_interaction, items(note, "interactions", dict))),
        attribution=attribution,
        rest_is_human=True,
    )


def _file(entry: dict[str, Any]) -> RecordedFile:
    path = text(entry, "path")
    if not path:
        raise DamagedNoteError("a file has no path")
    by_ai, generated, excluded = (entry.get(flag) is True for flag in ("by_ai", "generated", "ai_ratio_excluded"))
    return RecordedFile(path, by_ai, generated, excluded)


def _attribution(entry: Any) -> Attribution:
    if not isinstance(entry, dict):
        raise DamagedNoteError("its attribution is not an object")
    counts, method = entry.get("lines"), entry.get("method")
    lines = _lines(counts, "ai_added", "total_added", "deleted") if isinstance(counts, dict) else None
    return Attribution(number(entry, "ai_ratio", 100), method if method in ("line", "file") else "none", lines)


def _flat_attribution(note: dict[str, Any]) -> Attribution:
    ratio = number(note, "ai_ratio", 100)
    if note.get("ai_added_lines") is None or note.get("total_added_lines") is None:
        return Attribution(ratio, "file")
    return Attribution(ratio, "line", _lines(note, "ai_added_lines", "total_added_lines", "deleted_lines"))


def _lines(entry: dict[str, Any], ai_added: str, total_added: str, deleted: str) -> Lines:
    total = number(entry, total_added)
    return Lines(min(number(entry, ai_added), total), total, number(entry, deleted) if entry.get(deleted) else 0)


def _interaction(entry: dict[str, Any]) -> Interaction:
    contexts = [
        Context(text(context, "kind") or "reference", text(context, "source") or "", said)
        for context in items(entry, "contexts", dict)
        if (said := text(context, "text"))
    ]
    if not contexts and (older := text(entry, "context")):
        contexts = [Context("reference", "previous_response", older)]
    selection = entry.get("selection")
    return Interaction(
        prompt=text(entry, "prompt") or "",
        response=text(entry, "response"),
        files_touched=texts(entry, "files_touched"),
        tools=texts(entry, "tools"),
        contexts=tuple(contexts),
        selection=Selection(text(selection, "source") or "", texts(selection, "signals"))
        if isinstance(selection, dict)
        else None,
        line_stats=_line_stats(entry.get("line_stats")),
    )


def _line_stats(stats: Any) -> dict[str, dict[str, int]] | None:
    if not isinstance(stats, dict):
        return None
    return {
        redact(path): {key: counts[key] for key in ("added", "deleted") if in_range(counts.get(key))}
        for path, counts in stats.items()
        if isinstance(counts, dict) and not any(isinstance(count, float) for count in counts.values())
    }


FORMAT = Format("Agent Note", _read, NOTES_REF, find_links=_TRAILER.findall, advice=_ADVICE)
