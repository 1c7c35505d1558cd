"""The commands for whoever runs the service. Each imports what it needs, so that the other commands start quickly."""

import json
import re
import time
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from agentnote_core.errors import InputError, SettingsError
from agentnote_core.logs import start_logging

if TYPE_CHECKING:
    from agentnote_workers.runtime import Runtime


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def serve(host: str, port: int) -> None:
    """Migrate the database, then run the service."""
    from agentnote_core.settings import load_settings
    from agentnote_service.server import Server

    start_logging()
    Server(load_settings(), host, port).run()


@click.command()
def worker() -> None:
    """Run jobs beside `serve`, through Redis."""
    from agentnote_core.settings import load_settings
    from agentnote_workers.distributed import work_until_stopped

    if not (redis_url := load_settings().redis_url):
        raise SettingsError("a worker needs AGENTNOTE_REDIS_URL; without it, `serve` runs the jobs itself")
    start_logging()
    work_until_stopped(redis_url)


@click.command()
def migrate() -> None:
    """Bring the database up to date."""
    from agentnote_core.settings import load_settings
    from agentnote_core.store.database import Database

    database = Database(load_settings().database)
    database.migrate()
    click.echo(f"The {database.name} database is up to date.")


@click.command()
@click.option("--support-record", "as_record", is_flag=True, help="Print JSON that is safe to share.")
def doctor(as_record: bool) -> None:
    """Check the set-up, and say what to fix."""
    from agentnote_core.settings import load_settings
    from agentnote_service.doctor import examine
    from agentnote_service.monitoring import support_record
    from agentnote_workers.runtime import Runtime

    runtime, checks, start = Runtime(load_settings()), [], time.monotonic()
    for name, passed, finding in examine(runtime):
        checks.append((name, passed, time.monotonic() - start))
        start = time.monotonic()
        if not as_record:
            click.echo(f"{'ok  ' if passed else 'FAIL'} {name}: {finding}")
    if as_record:
        click.echo(json.dumps(support_record(runtime, checks), indent=2))
    raise SystemExit(0 if all(passed for _, passed, _ in checks) else 1)


@click.command()
@click.argument("target", required=False, metavar="[OWNER/REPO[#NUMBER]]")
@click.option("--all", "closed_too", is_flag=True, help="Include closed pull requests.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(target: str | None, closed_too: bool, as_json: bool) -> None:
    """Say when each pull request synced, and why nothing was written."""
    from agentnote_core.store.status import other_failures, pull_statuses
    from agentnote_service.status import describe

    named = re.fullmatch(r"(?:(?:https?://[^/]+/)?([\w.-]+/[\w.-]+)(?:(?:#|/pull/)(\d{1,9}))?/?)?", target or "")
    if named is None:
        raise click.BadParameter("expected OWNER/REPO, OWNER/REPO#NUMBER or a pull request's address")
    with _runtime().database.begin() as connection:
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


@click.command()
@click.argument("repository", required=False, metavar="[OWNER/REPO]")
def retry(repository: str | None) -> None:
    """Run parked work again."""
    from agentnote_core.store import repositories, scheduling

    with _runtime().database.begin() as connection:
        found = repositories.find_repository(connection, repository) if repository else None
        if repository and found is None:
            raise InputError(f"the App is not installed on {repository}")
        count = scheduling.retry_parked(connection, time.time(), found.id if found else None)
    click.echo(f"Jobs made due again: {count}")


@click.command()
@click.argument("repository", required=False, metavar="[OWNER/REPO]")
def purge(repository: str | None) -> None:
    """Delete now what is stored of repositories that the App has left."""
    from agentnote_workers import cleaning

    names = cleaning.purge(_runtime(), time.time(), repository)
    if repository and not names:
        raise InputError(
            f"{repository} is not a repository that the App has left; remove it from the installation first"
        )
    click.echo("\n".join(f"Deleted {name}" for name in names) or "No removed repository is stored.")


@click.group()
def cache() -> None:
    """Look after the cache of the model's notes."""


@cache.command("status")
def cache_status() -> None:
    """Say how much it holds."""
    from agentnote_core.store.explanations import cache_size

    with _runtime().database.begin() as connection:
        click.echo("Notes: {:,}. Characters: {:,}. Repositories: {:,}.".format(*cache_size(connection)))


@cache.command()
@click.option("--days", default=30, show_default=True, type=click.IntRange(0))
def prune(days: int) -> None:
    """Delete the notes that were not used for so many days."""
    _drop_cached(time.time() - days * 86_400)


@cache.command()
def clear() -> None:
    """Delete all of it. Pull requests keep the notes that they show."""
    _drop_cached(None)


COMMANDS = [serve, worker, migrate, doctor, status, retry, purge, cache]


def _drop_cached(unused_since: float | None) -> None:
    from agentnote_core.store.explanations import drop_cached

    with _runtime().database.begin() as connection:
        click.echo(f"Notes deleted: {drop_cached(connection, unused_since):,}")


def _runtime() -> "Runtime":
    from agentnote_core.settings import load_settings
    from agentnote_workers.runtime import Runtime

    runtime = Runtime(load_settings())
    runtime.database.require_current()
    return runtime
