"""Take notes that an author's own agent wrote, and join them with the model's."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from agentnote_core.errors import ModelError
from agentnote_core.explain.asking import MOST_FOREIGN, Note, foreign, read_note
from agentnote_core.explain.model import (
    ChangeNote,
    Explanation,
    Failure,
    FileNote,
    Grounding,
    Meta,
    Notes,
    Run,
    State,
    Usage,
)
from agentnote_core.explain.snapshot import excluded
from agentnote_core.report.model import Report
from agentnote_core.review.brief import fenced, place

EXPLANATION_JSON = TypeAdapter(Explanation)
STATES: dict[State, str] = {
    "off": "No model is set up for this pull request.",
    "needs_maintainer": "The model explains this push once someone with write permission asks.",
    "waiting": "The model is about to start.",
    "running": "The model is still writing.",
    "done": "",
    "refused": "The model was not asked.",
}


@dataclass(frozen=True)
class Stored:
    rules: tuple[str, ...] | None = None
    """What to exclude, or None if no model may be used."""
    wanted: str = ""
    """Names all that the notes are made from. A run for anything else is stale."""
    allowed_head: str | None = None
    """The head that may be explained: a writer opened the pull request, or asked."""
    refreshed_at: float = 0
    run: Run | None = None
    supplied: Notes | None = None


def read_supplied(head: str, change: Any, files: Mapping[str, Any], paths: Container[str], login: str) -> Notes:
    failed = [foreign(path, "not changed by the pull request") for path in files if path not in paths][:MOST_FOREIGN]

    def read(kind: type[Note], path: str | None, entry: Any) -> tuple[Note, Grounding] | None:
        try:
            return read_note(kind, entry, False)[0], Grounding(supplied_by=login)
        except ModelError as error:
            failed.append(Failure(path, str(error)))
            return None

    notes = {path: note for path, entry in files.items() if path in paths and (note := read(FileNote, path, entry))}
    return Notes(head, None if change is None else read(ChangeNote, None, change), notes, tuple(failed))


def explanation_of(stored: Stored, report: Report, has_model: bool, usage: dict[str, Usage]) -> Explanation:
    """Only notes on this very head are shown. The author's agent's win over the model's."""
    head, is_on = report.head, stored.rules is not None
    paths = {path for commit in report.commits for path in commit.paths} if is_on else ()
    run = (
        stored.run
        if is_on and stored.run and (stored.run.wanted, stored.run.notes.head) == (stored.wanted, head)
        else None
    )
    ours = run.notes if run else Notes(head)
    theirs = stored.supplied if stored.supplied and stored.supplied.head == head else Notes(head)
    state: State = (
        "off" if not (is_on and has_model) else "waiting" if stored.allowed_head == head else "needs_maintainer"
    )
    stale = "The uploaded notes are for an earlier push." if stored.supplied and stored.supplied.head != head else None
    change, files = theirs.change or ours.change, ours.files | theirs.files
    failed = (*theirs.failed, *ours.failed)
    meta = Meta(
        head_sha=head,
        state=run.state if run else state,
        problem=(run.problem if run else None) or stale,
        model=run.model if run else None,
        change=change[1] if change else None,
        files={path: grounding for path, (_, grounding) in files.items()},
        failedFiles=failed,
        excluded=tuple(sorted(excluded(stored.rules or (), paths))) if paths else (),
        usage=usage,
    )
    return Explanation(change[0] if change else None, {path: note for path, (note, _) in files.items()}, meta)


def render_explanation(explanation: Explanation) -> str:
    meta = explanation.meta
    notes = [("The change", explanation.change, meta.change)] if explanation.change else []
    blocks = [f"{meta.notice} {STATES[meta.state]} {meta.problem or ''}".strip()]
    for name, note, grounding in [
        *notes,
        *((place(p, None, None), note, meta.files[p]) for p, note in explanation.files.items()),
    ]:
        assert grounding
        fields = note.model_dump() | {"departure": grounding.departure}
        lines = [
            f"{key}: {'; '.join(value) if isinstance(value, list) else value}" for key, value in fields.items() if value
        ]
        source = f"supplied by {grounding.supplied_by}" if grounding.supplied_by else f"why is {grounding.basis}"
        blocks.append(f"## {name} ({source})\n{fenced(chr(10).join(lines))}")
    failed = "\n".join(f"{failure.path or 'The change'}: {failure.reason}" for failure in meta.failedFiles)
    return "\n\n".join(blocks + [f"## Notes that failed\n{fenced(failed)}"] * bool(failed))
