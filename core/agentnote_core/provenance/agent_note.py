"""Read Agent Note's notes: the current shape, the older flat one, and several joined by a squash."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agentnote_core.provenance.model import (
    Agent,
    Attribution,
    Context,
    Interaction,
    Lines,
    Record,
    RecordedFile,
    Selection,
)
from agentnote_core.provenance.totals import combine
from agentnote_core.redaction import redact

NOTES_REF = "refs/notes/agentnote"

_TRAILER = re.compile(r"^[ \t]*Agentnote-Session:[ \t]*([\w.:-]{1,200})[ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_SPACE = re.compile(r"[\s\ufeff]*")
_AGENT_ALIASES = {"claude-code": "claude"}
_MAX_COUNT = 10**9


class DamagedNoteError(ValueError):
    """The note cannot be read. The message quotes nothing from it."""


def find_session(message: str) -> str | None:
    """Return the session named by a commit message's trailer, which a squash may have buried mid-message."""
    match = _TRAILER.search(message)
    return redact(match[1]) if match else None


def parse_note(raw: bytes) -> Record:
    """Parse and redact one commit's note."""
    records = [_record(document) for document in _documents(raw.decode(errors="replace"))]
    if not records:
        raise DamagedNoteError("it is empty")
    return records[0] if len(records) == 1 else _join(records)


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise DamagedNoteError(f"it is not valid JSON at line {error.lineno}") from None
        except (RecursionError, ValueError):
            raise DamagedNoteError("its JSON is nested too deeply or holds a huge number") from None
        yield document


def _record(note: Any) -> Record:
    if not isinstance(note, dict):
        raise DamagedNoteError("it is not a JSON object")
    if "attribution" in note:
        files = tuple(map(_file, _items(note, "files", dict)))
        attribution = _attribution(note["attribution"])
    elif "files_in_commit" in note:
        by_ai = set(_items(note, "files_by_ai", str))
        files = tuple(RecordedFile(redact(path), path in by_ai) for path in _items(note, "files_in_commit", str))
        attribution = _flat_attribution(note)
    else:
        raise DamagedNoteError("it has neither attribution nor files_in_commit")
    name, model = _text(note, "agent"), _text(note, "model")
    name = _AGENT_ALIASES.get(name.lower(), name.lower()) if name else None
    return Record(
        session_id=_text(note, "session_id"),
        agents=(Agent(name, model),) if name or model else (),
        files=files,
        interactions=tuple(map(_interaction, _items(note, "interactions", dict))),
        attribution=attribution,
    )


def _file(entry: dict[str, Any]) -> RecordedFile:
    path = _text(entry, "path")
    if not path:
        raise DamagedNoteError("a file has no path")
    return RecordedFile(path, *(entry.get(flag) is True for flag in ("by_ai", "generated", "ai_ratio_excluded")))


def _attribution(entry: Any) -> Attribution:
    if not isinstance(entry, dict):
        raise DamagedNoteError("its attribution is not an object")
    counts, method = entry.get("lines"), entry.get("method")
    lines = _lines(counts, "ai_added", "total_added", "deleted") if isinstance(counts, dict) else None
    return Attribution(_number(entry, "ai_ratio", 100), method if method in ("line", "file") else "none", lines)


def _flat_attribution(note: dict[str, Any]) -> Attribution:
    ratio = _number(note, "ai_ratio", 100)
    if note.get("ai_added_lines") is None or note.get("total_added_lines") is None:
        return Attribution(ratio, "file")
    return Attribution(ratio, "line", _lines(note, "ai_added_lines", "total_added_lines", "deleted_lines"))


def _lines(entry: dict[str, Any], ai_added: str, total_added: str, deleted: str) -> Lines:
    total = _number(entry, total_added)
    return Lines(min(_number(entry, ai_added), total), total, _number(entry, deleted) if entry.get(deleted) else 0)


def _interaction(entry: dict[str, Any]) -> Interaction:
    contexts = [
        Context(_text(context, "kind") or "reference", _text(context, "source") or "", text)
        for context in _items(entry, "contexts", dict)
        if (text := _text(context, "text"))
    ]
    if not contexts and (older := _text(entry, "context")):
        contexts = [Context("reference", "previous_response", older)]
    selection = entry.get("selection")
    return Interaction(
        prompt=_text(entry, "prompt") or "",
        response=_text(entry, "response"),
        files_touched=_texts(entry, "files_touched"),
        tools=_texts(entry, "tools"),
        contexts=tuple(contexts),
        selection=Selection(_text(selection, "source") or "", _texts(selection, "signals"))
        if isinstance(selection, dict)
        else None,
        line_stats=_line_stats(entry.get("line_stats")),
    )


def _line_stats(stats: Any) -> dict[str, dict[str, int]] | None:
    if not isinstance(stats, dict):
        return None
    return {
        redact(path): {key: counts[key] for key in ("added", "deleted") if _in_range(counts.get(key), _MAX_COUNT)}
        for path, counts in stats.items()
        if isinstance(counts, dict) and not any(isinstance(count, float) for count in counts.values())
    }


def _join(records: list[Record]) -> Record:
    files: dict[str, RecordedFile] = {}
    for file in (file for record in records for file in record.files):
        earlier = files.get(file.path, file)
        files[file.path] = RecordedFile(
            file.path,
            earlier.by_ai or file.by_ai,
            earlier.generated or file.generated,
            earlier.ai_ratio_excluded or file.ai_ratio_excluded,
        )
    return Record(
        session_id=records[0].session_id,
        agents=tuple(dict.fromkeys(agent for record in records for agent in record.agents)),
        files=tuple(files.values()),
        interactions=tuple(interaction for record in records for interaction in record.interactions),
        attribution=combine(records),
    )


def _items(entry: dict[str, Any], key: str, kind: type) -> list[Any]:
    items = entry.get(key)
    if items is None:
        return []
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise DamagedNoteError(f"its {key} is not a list of {'objects' if kind is dict else 'strings'}")
    return items


def _texts(entry: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(map(redact, _items(entry, key, str)))


def _text(entry: dict[str, Any], key: str) -> str | None:
    value = entry.get(key)
    if value is not None and not isinstance(value, str):
        raise DamagedNoteError(f"its {key} is not a string")
    return redact(value) if value else None


def _number(entry: dict[str, Any], key: str, most: int = _MAX_COUNT) -> int:
    if not _in_range(entry.get(key), most):
        raise DamagedNoteError(f"its {key} is not a number from 0 to {most}")
    return int(entry[key] + 0.5)


def _in_range(value: Any, most: int) -> bool:
    return type(value) in (int, float) and 0 <= value <= most
