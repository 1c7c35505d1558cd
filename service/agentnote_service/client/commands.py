"""The commands for a coding agent."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from agentnote_core.errors import InputError

if TYPE_CHECKING:
    from agentnote_core.review.model import Followup, Handled
    from agentnote_service.client.session import Session

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_pull_option = click.option("--pr", "pull", metavar="PR", help="The pull request; by default, the current branch's.")


@click.command()
@click.argument("pull", required=False, metavar="[PR]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a prompt.")
@click.option("--all", "everything", is_flag=True, help="Include what is already delivered or answered.")
@click.option("--thread", "only", metavar="ID", help="Print only this thread.")
@click.option("--budget", type=click.IntRange(500), metavar="CHARACTERS", help="Leave out whole items past this size.")
@click.option("--wait", default=0, type=click.IntRange(0, 3600), metavar="SECONDS", help="Wait for new feedback.")
def followup(
    pull: str | None, as_json: bool, everything: bool, only: str | None, budget: int | None, wait: int
) -> None:
    """Print a pull request's review feedback, on the lines of your working tree.

    PR is 12, OWNER/REPO#12 or an address; by default, the current branch's.
    """
    from agentnote_core.review.brief import fit, render_brief, render_json

    def render(shown: "Followup") -> str:
        if as_json:
            return render_json(shown)
        answer = f"agentnote-app reply --pr {shown.repository}#{shown.number} RECEIPT TEXT"
        return render_brief(shown) + (f"\n\nTo answer an item: {answer}" if shown.items else "")

    session = _session()
    found = session.followup(session.target(pull), everything=everything, only=only, wait=wait)
    show(render(fit(found, budget, render)))


@click.command()
@click.argument("receipts", nargs=-1, required=True, metavar="RECEIPT...")
@_pull_option
def ack(receipts: tuple[str, ...], pull: str | None) -> None:
    """Mark feedback as delivered, until a reviewer adds to it."""
    session = _session()
    _report(session.source.acknowledge(session.target(pull), receipts))


@click.command()
@click.argument("receipt")
@click.argument("text")
@click.option("--resolve", "resolve_too", is_flag=True, help="Resolve the thread as well.")
@_pull_option
def reply(receipt: str, text: str, resolve_too: bool, pull: str | None) -> None:
    """Reply to feedback as yourself. A TEXT of - is read from standard input."""
    session = _session()
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if text == "-" else text
    _report([session.source.respond(session.target(pull), receipt, text, resolve_too)])


@click.command()
@click.argument("thread")
@_pull_option
def resolve(thread: str, pull: str | None) -> None:
    """Resolve a review thread as yourself."""
    session = _session()
    _report([session.source.respond(session.target(pull), thread, None, True)])


@click.command()
@click.argument("target")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the prompts uncut.")
def why(target: str, as_json: bool) -> None:
    """Show the commit and the prompts behind lines.

    TARGET is path:12, path:12-20, path:12:3, path#L12-L20, @path:12 or a line's address on GitHub.
    """
    from agentnote_core.review.why import WHY_JSON, render_why

    found = _session().why(target)
    show(WHY_JSON.dump_json(found).decode() if as_json else render_why(found))


@click.command()
@click.argument("pull", required=False, metavar="[PR]")
@click.option(
    "--upload", type=click.File("rb"), help="Your own agent's notes, in Diffsplain's JSON. - is standard input."
)
@click.option("--refresh", is_flag=True, help="Have the model write all its notes again.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def explain(pull: str | None, upload: BinaryIO | None, refresh: bool, as_json: bool) -> None:
    """Print the notes on a pull request and on each of its files."""
    from agentnote_core.explain.serving import EXPLANATION_JSON, render_explanation

    try:
        supplied = json.load(upload) if upload else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the notes are not valid JSON: {error}") from None
    session = _session()
    found = session.explanation(session.target(pull), supplied, refresh)
    show(EXPLANATION_JSON.dump_json(found).decode() if as_json else render_explanation(found))


@click.command()
@click.option("--directory", default=".", type=click.Path(True, False, path_type=Path), help="The checkout.")
def mcp(directory: Path) -> None:
    """Serve the follow-up and the report to an agent, by MCP on stdio."""
    from agentnote_service.client.mcp_server import build_server

    build_server(directory.absolute()).run()


COMMANDS = [followup, ack, reply, resolve, why, explain, mcp]


def show(text: str) -> None:
    """A pipe gets every byte. A terminal gets control characters spelled out, so that they cannot act."""
    if sys.stdout.isatty():
        text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))
    click.echo(text.encode(errors="replace"))


def _session() -> "Session":
    from agentnote_service.client.session import Session

    return Session(Path.cwd())


def _report(results: "list[Handled]") -> None:
    from agentnote_core.review.brief import render_handled

    show(render_handled(results))
    if any(result.problem for result in results):
        raise SystemExit(1)
