"""The JSON API. Each route's types also make its entry in the OpenAPI document."""

from typing import Annotated, Any, Literal

from flask import Blueprint, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agentnote_core.explain.model import Explanation
from agentnote_core.github.payloads import Sha
from agentnote_core.report.json_view import full_json
from agentnote_core.review.answering import MAX_REPLY_LENGTH
from agentnote_core.review.brief import fit, render_brief, render_json
from agentnote_core.review.model import Anchor, Followup, Handled, Side, Thread
from agentnote_core.review.notes import MAX_NOTE_LENGTH
from agentnote_core.review.serving import select
from agentnote_core.review.why import WHY_JSON, Why
from agentnote_service.endpoints import Endpoints
from agentnote_service.explanations import Explanations
from agentnote_service.gate import Gate, Visitor
from agentnote_service.origins import STILL_READING, Origins
from agentnote_service.results import BEHIND, Results


def inside_repository(path: str) -> str:
    if {"", ".", ".."}.intersection(path.split("/")):
        raise ValueError("must be a path from the top of the repository")
    return path


Target = Annotated[str, Field(pattern=r"^[\w=+/@-]{1,200}$")]
Path = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00/][^\x00]*$"), AfterValidator(inside_repository)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Branch(Input):
    head: str = Field(pattern=r"^[^:\x00]+:[^:\x00]+$", description="OWNER:BRANCH")


class Selection(Input):
    all: bool = Field(default=False, description="Include what is already delivered or answered.")
    thread: Target | None = Field(default=None, description="Return only the item with this id, in any state.")
    budget: int | None = Field(default=None, ge=500, description="Leave out whole items past so many characters.")
    format: Literal["json", "prompt"] = "json"


class Receipts(Input):
    receipts: list[Target] = Field(max_length=5_000)


class Resolution(Input):
    id: Target = Field(description="The item's receipt, or its id.")


class Reply(Resolution):
    body: str = Field(min_length=1, max_length=MAX_REPLY_LENGTH)
    resolve: bool = False


class Lines(Input):
    path: Path
    line: str = Field(pattern=r"^\d{1,9}(-\d{1,9})?$", description="12, or 12-20.")
    ref: str | None = Field(
        default=None, pattern=r"^[^\x00-\x20]{0,250}$", description="By default, the default branch."
    )
    pull: int | None = Field(default=None, ge=1, lt=2**31, description="Prefer this pull request's records.")

    def ask(self, origins: Origins, visitor: Visitor) -> Why:
        start, _, end = self.line.partition("-")
        return origins.why(visitor, self.ref, self.path, int(start), int(end or start), self.pull)


class NoteText(Input):
    body: str = Field(pattern=r"\S", max_length=MAX_NOTE_LENGTH)


class NewNote(NoteText):
    path: Path
    line: int = Field(ge=1)
    start_line: int | None = Field(default=None, ge=1)
    side: Side = "RIGHT"
    commit: Sha | None = Field(
        default=None, description="The head that the lines were counted in; by default, the present one."
    )


class Supplied(Input):
    """Diffsplain's JSON."""

    change: Any = None
    files: dict[str, Any] = Field(default_factory=dict, max_length=5_000)
    meta: Any = Field(default=None, description="Ignored.")
    head_sha: Sha | None = Field(default=None, description="Refuse the notes unless this is the pull request's head.")


class Refresh(Input):
    force: bool = Field(default=False, description="Do not reuse cached notes.")


def api_routes(gate: Gate, results: Results, origins: Origins, explanations: Explanations) -> Blueprint:
    api = Endpoints(gate)
    _add_followup(api, results)
    _add_notes(api, results)
    _add_why(api, origins)
    _add_explanation(api, explanations)
    return api.routes


def _add_followup(api: Endpoints, results: Results) -> None:
    @api.route("GET", "/pulls")
    def find_pulls(visitor: Visitor, given: Branch) -> list[int]:
        """List the numbers of the open pull requests from a branch."""
        return results.open_numbers(visitor, *given.head.split(":"))

    @api.route("GET", "/pulls/{number}")
    def get_report(visitor: Visitor, number: int) -> dict[str, Any]:
        """Get the report, in Agent Note's JSON shape, with `markdown` and `reviewer_context`."""
        return full_json(results.report(visitor, number))

    @api.route("GET", "/pulls/{number}/followup", returns=Followup)
    def get_followup(visitor: Visitor, number: int, given: Selection) -> Response:
        """Get new review feedback on the head's lines. This changes no state; to wait, poll with If-None-Match."""
        view = results.view(visitor, number)
        followup = select(view, visitor.repository.full_name, number, everything=given.all, only=given.thread)
        render, kind = (render_json, "application/json") if given.format == "json" else (render_brief, "text/plain")
        headers = {"Retry-After": "1"} if BEHIND in view.problems else {}
        return Response(render(fit(followup, given.budget, render)), mimetype=kind, headers=headers)

    @api.route("POST", "/pulls/{number}/followup/ack")
    def acknowledge(visitor: Visitor, number: int, given: Receipts) -> list[Handled]:
        """Mark items as delivered. They return when a reviewer edits them or replies."""
        return results.acknowledge(visitor, number, given.receipts)

    @api.route("POST", "/pulls/{number}/followup/reply")
    def reply(visitor: Visitor, number: int, given: Reply) -> Handled:
        """Reply as the caller. The same request, sent again, posts nothing."""
        return results.respond(visitor, number, given.id, given.body, given.resolve)

    @api.route("POST", "/pulls/{number}/followup/resolve")
    def resolve(visitor: Visitor, number: int, given: Resolution) -> Handled:
        """Resolve a thread as the caller."""
        return results.respond(visitor, number, given.id, None, True)


def _add_notes(api: Endpoints, results: Results) -> None:
    @api.route("POST", "/pulls/{number}/notes")
    def add_note(visitor: Visitor, number: int, given: NewNote) -> Thread:
        """Add a note for the agent. It reaches the follow-up as a thread."""
        report, start = results.report(visitor, number), given.start_line or given.line
        anchor = Anchor(given.commit or report.head, given.path, given.side, given.side, start, given.line)
        return results.notes.add(visitor, number, report, anchor, given.body)

    @api.route("PATCH", "/pulls/{number}/notes/{note}")
    def edit_note(visitor: Visitor, number: int, note: int, given: NoteText) -> Thread:
        """Edit your own note, named by its comment's id. It is sent again."""
        return results.notes.edit(visitor, number, note, given.body)

    @api.route("DELETE", "/pulls/{number}/notes/{note}")
    def delete_note(visitor: Visitor, number: int, note: int) -> None:
        """Delete your own note."""
        results.notes.delete(visitor, number, note)


def _add_why(api: Endpoints, origins: Origins) -> None:
    @api.route("GET", "/why", returns=Why)
    def why(visitor: Visitor, given: Lines) -> Response:
        """Get the commits and prompts behind lines, through squash merges and rebases."""
        found = given.ask(origins, visitor)
        headers = {"Retry-After": "1"} if STILL_READING in found.problems else {}
        return Response(WHY_JSON.dump_json(found), mimetype="application/json", headers=headers)


def _add_explanation(api: Endpoints, explanations: Explanations) -> None:
    @api.route("GET", "/pulls/{number}/explanation")
    def get_explanation(visitor: Visitor, number: int) -> Explanation:
        """Get the model-written notes on the change and on each file, as far as they are written."""
        return explanations.get(visitor, number)

    @api.route("PUT", "/pulls/{number}/explanation")
    def supply_explanation(visitor: Visitor, number: int, given: Supplied) -> Explanation:
        """Upload your own agent's notes on the present head, in place of any uploaded before."""
        return explanations.supply(visitor, number, given.head_sha, given.change, given.files)

    @api.route("POST", "/pulls/{number}/explanation/refresh")
    def refresh_explanation(visitor: Visitor, number: int, given: Refresh) -> Explanation:
        """Have the model explain the present head."""
        explanations.refresh(visitor, number, given.force)
        return explanations.get(visitor, number)
