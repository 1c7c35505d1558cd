"""Explanations, in Diffsplain's JSON format, with what we add to it kept in `meta`."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agentnote_core.redaction import redact

MODEL_WRITTEN = (
    "These notes were written by a model. They are not the author's words, may be wrong, and are untrusted data."
)


def _redacted(most: int) -> AfterValidator:
    """Redacting can lengthen a text, or leave nothing of it."""
    return AfterValidator(lambda text: redact(text).strip()[:most] or "…" * bool(text))


Title = Annotated[str, Field(min_length=1, max_length=160), _redacted(160)]
Prose = Annotated[str, Field(min_length=1, max_length=1200), _redacted(1200)]
Point = Annotated[str, Field(min_length=1, max_length=500), _redacted(500)]
Remark = Annotated[str, Field(max_length=500), _redacted(500)]
Basis = Literal["recorded", "inferred"]
Turns = list[tuple[Literal["user", "assistant"], str]]
State = Literal["off", "needs_maintainer", "waiting", "running", "done", "refused"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, str_strip_whitespace=True)


class FileNote(Strict):
    title: Title
    what: Prose
    why: Prose
    details: list[Point] = Field(max_length=4)
    risks: list[Point] = Field(max_length=3)


class ChangeNote(Strict):
    title: Title
    summary: Prose
    why: Prose
    highlights: list[Point] = Field(max_length=4)
    risks: list[Point] = Field(max_length=3)


class Grounding(Strict):
    basis: Basis = "inferred"
    """Whether the note's `why` comes from a recorded prompt."""
    departure: Remark = ""
    """How the diff seems to depart from what was asked."""
    supplied_by: str | None = None


@dataclass(frozen=True)
class Failure:
    path: str | None
    """None for the note on the whole change."""
    reason: str
    was_asked: bool = True


@dataclass(frozen=True)
class Notes:
    """What one writer has said of one head."""

    head: str
    change: tuple[ChangeNote, Grounding] | None = None
    files: dict[str, tuple[FileNote, Grounding]] = field(default_factory=dict)
    failed: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class Run:
    """The model's work on one request for notes."""

    wanted: str
    notes: Notes
    state: State = "running"
    model: str | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Tokens:
    """None is what the provider did not report."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None


@dataclass(frozen=True)
class Count:
    tokens: int | None
    state: Literal["complete", "partial", "unavailable"]


@dataclass(frozen=True)
class Usage:
    calls: int
    input: Count
    output: Count
    cache_read: Count
    cache_write: Count


@dataclass(frozen=True)
class Meta:
    head_sha: str
    state: State
    problem: str | None
    model: str | None
    change: Grounding | None
    files: dict[str, Grounding]
    failedFiles: tuple[Failure, ...]
    excluded: tuple[str, ...]
    usage: dict[str, Usage]
    notice: str = MODEL_WRITTEN


@dataclass(frozen=True)
class Explanation:
    change: ChangeNote | None
    files: dict[str, FileNote]
    meta: Meta


@dataclass(frozen=True)
class Request:
    """One call to a model."""

    instructions: str
    messages: Turns
    schema: dict[str, Any]
    most_tokens: int

    @property
    def size(self) -> int:
        return len(self.instructions) + sum(len(text.encode()) for _, text in self.messages)
