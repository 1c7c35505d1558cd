"""The JSON API. Each route's types also make its entry in the OpenAPI document."""

from typing import Annotated, Any, Literal

from flask import Blueprint, Response
from pydantic import BaseModel, ConfigDict, Field

from agentnote_core.github.responding import MAX_REPLY_LENGTH
from agentnote_core.report.json_view import full_json
from agentnote_core.review.brief import fit, render_brief, render_json
from agentnote_core.review.model import Followup, Handled
from agentnote_core.review.serving import select
from agentnote_service.endpoints import Endpoints
from agentnote_service.gate import Gate, Visitor
from agentnote_service.results import BEHIND, Results

Target = Annotated[str, Field(pattern=r"^[\w=+/@-]{1,200}$")]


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


def api_routes(gate: Gate, results: Results) -> Blueprint:
    api = Endpoints(gate)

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

    return api.routes
