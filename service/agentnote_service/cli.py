"""The `agentnote-app` command. Each subcommand imports only what it needs, so that `report` starts quickly."""

import json
import logging
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentnote_core.errors import AgentNoteError, SettingsError
from agentnote_service.client.commands import COMMANDS

if TYPE_CHECKING:
    from agentnote_core.config import PromptDetail


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AgentNoteError as error:
            from agentnote_core.redaction import printable

            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_Commands, commands=COMMANDS)
@click.version_option(package_name="agentnote-app")
def main() -> None:
    """Put the prompts behind each commit into its pull request."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def serve(host: str, port: int) -> None:
    """Migrate the database, then run the service."""
    from agentnote_core.settings import load_settings
    from agentnote_service.server import Server

    Server(load_settings(), host, port).run()


@main.command()
def worker() -> None:
    """Run jobs beside `serve`, through Redis."""
    from agentnote_core.settings import load_settings
    from agentnote_workers.distributed import work_until_stopped

    if not (redis_url := load_settings().redis_url):
        raise SettingsError("a worker needs AGENTNOTE_REDIS_URL; without it, `serve` runs the jobs itself")
    work_until_stopped(redis_url)


@main.command()
def migrate() -> None:
    """Bring the database up to date."""
    from agentnote_core.settings import load_settings
    from agentnote_core.store.database import Database

    database = Database(load_settings().database)
    database.migrate()
    click.echo(f"The {database.name} database is up to date.")


@main.command()
def doctor() -> None:
    """Check the set-up, and say what to fix."""
    from agentnote_core.settings import load_settings
    from agentnote_service.doctor import examine
    from agentnote_workers.runtime import Runtime

    healthy = True
    for name, passed, finding in examine(Runtime(load_settings())):
        click.echo(f"{'ok  ' if passed else 'FAIL'} {name}: {finding}")
        healthy &= passed
    raise SystemExit(0 if healthy else 1)


@main.command()
@click.argument("target", required=False, metavar="[OWNER/REPO[#NUMBER]]")
@click.option("--all", "closed_too", is_flag=True, help="Include closed pull requests.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(target: str | None, closed_too: bool, as_json: bool) -> None:
    """Say when each pull request synced, and why nothing was written."""
    import time

    from agentnote_core.settings import load_settings
    from agentnote_core.store.database import Database
    from agentnote_core.store.status import other_failures, pull_statuses
    from agentnote_service.status import describe

    named = re.fullmatch(r"(?:(?:https?://[^/]+/)?([\w.-]+/[\w.-]+)(?:(?:#|/pull/)(\d{1,9}))?/?)?", target or "")
    if named is None:
        raise click.BadParameter("expected OWNER/REPO, OWNER/REPO#NUMBER or a pull request's address")
    database = Database(load_settings().database)
    database.require_current()
    with database.begin() as connection:
        pulls, failures = pull_statuses(connection, named[1], int(named[2] or 0)), other_failures(connection)
    shown = [pull for pull in pulls if pull.is_open is not False or closed_too or named[2]]
    if as_json:
        click.echo(json.dumps({"pulls": [asdict(pull) for pull in shown], "failures": failures}, indent=2))
        return
    lines = failures + [line for pull in shown for line in describe(pull, time.time())]
    if len(pulls) > len(shown):
        lines.append(f"Closed, so never edited: {len(pulls) - len(shown)} (--all lists them).")
    click.echo(
        "\n".join(lines) or "No such pull request has been seen. Is the App installed? Run: agentnote-app doctor"
    )


@main.command()
@click.argument("base", required=False)
@click.option("--head", default="HEAD", show_default=True, help="The branch or commit to report on.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every prompt.")
@click.option("--prompt-detail", type=click.Choice(["compact", "full"], case_sensitive=False))
def report(base: str | None, head: str, as_json: bool, prompt_detail: "PromptDetail | None") -> None:
    """Print the report for the commits since BASE, by default the default branch."""
    from agentnote_core.git.checkout import Checkout
    from agentnote_core.report.json_view import report_json
    from agentnote_core.report.markdown import render_report

    checkout = Checkout(Path.cwd())
    result = checkout.report(base, head)
    if not result.records:
        fetch = "git fetch origin 'refs/notes/*:refs/notes/*' 'refs/entire/*:refs/entire/*'"
        advice = f"A clone has no notes until you run: {fetch}" if result.commits else "Name an earlier BASE."
        click.echo(f"{result.coverage}. {advice}", err=True)
    if as_json:
        click.echo(json.dumps(report_json(result), indent=2, ensure_ascii=False).encode())
    elif result.commits:
        config = checkout.config()
        config = replace(config, prompt_detail=prompt_detail or config.prompt_detail)
        click.echo((render_report(result, config, notes_overdue=False) or "").encode())
