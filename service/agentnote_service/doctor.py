"""Check everything that a sync depends on, and say what to do about each fault."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from agentnote_core.errors import AgentNoteError, GitError, GitHubError, SettingsError
from agentnote_core.git.command import MIN_VERSION, Git
from agentnote_core.github.app import PERMISSIONS
from agentnote_core.redaction import redact
from agentnote_service.manifest import NO_WEBHOOK
from agentnote_workers.distributed import Bell
from agentnote_workers.runtime import Runtime

_LEVELS = ["none", "read", "write", "admin"]


def examine(runtime: Runtime) -> Iterator[tuple[str, bool, str]]:
    """Yield each check's name, whether it passed, and what it found."""
    checks: list[tuple[str, Callable[[Runtime], str]]] = [
        ("git", _git),
        ("data folder", _data_folder),
        ("database", _database),
        ("redis", _redis),
        ("credentials", _credentials),
        ("permissions", _permissions),
        ("webhooks", _webhooks),
        ("installations", _installations),
    ]
    for name, check in checks:
        try:
            yield name, True, check(runtime)
        except AgentNoteError as error:
            yield name, False, str(error)
            if check is _credentials:
                return


def _git(_: Runtime) -> str:
    version = Git(Path("/")).text("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < MIN_VERSION:
        raise GitError(f"{version} is too old; install {'.'.join(map(str, MIN_VERSION))} or newer")
    return version


def _data_folder(runtime: Runtime) -> str:
    if not os.access(runtime.settings.data_dir, os.W_OK):
        raise SettingsError(f"{runtime.settings.data_dir} is not writable; change its owner or set AGENTNOTE_DATA_DIR")
    return str(runtime.settings.data_dir)


def _database(runtime: Runtime) -> str:
    runtime.database.require_current()
    return f"{runtime.database.name}, up to date"


def _redis(runtime: Runtime) -> str:
    if not runtime.settings.redis_url:
        return "not set, so `serve` runs the jobs itself"
    if not (workers := Bell(runtime.settings.redis_url).count_workers()):
        raise SettingsError("Redis answers, but no worker is running; start one with: agentnote-app worker")
    return f"workers running: {workers}"


def _credentials(runtime: Runtime) -> str:
    try:
        return f"signed in as {runtime.app.registration.slug}"
    except GitHubError as error:
        advice = "check that the App id and the private key belong together, and this machine's clock"
        raise GitHubError(
            f"{error}; {advice if error.status else 'check AGENTNOTE_GITHUB_URL and the network'}"
        ) from None


def _permissions(runtime: Runtime) -> str:
    if lacking := _lacking(runtime.app.registration.permissions):
        raise SettingsError(f"the App lacks {lacking}; add that under Permissions & events in its settings on GitHub")
    return ", ".join(f"{name}: {level}" for name, level in PERMISSIONS.items())


def _webhooks(runtime: Runtime) -> str:
    credentials = runtime.settings.credentials()
    if not credentials or not credentials.webhook_secret:
        return f"no secret is set, so the App polls every {runtime.settings.poll_seconds:g} s"
    if "pull_request" not in runtime.app.registration.events:
        raise SettingsError("the App gets no pull_request events; subscribe to them in its settings on GitHub")
    address = runtime.app.request("GET", "/app/hook/config").data.get("url", "")
    if address == NO_WEBHOOK["url"]:
        raise SettingsError("the App's webhook is off; in its settings on GitHub, set the address and tick Active")
    return f"pull_request events go to {redact(address)}"


def _installations(runtime: Runtime) -> str:
    installations = [found for found in runtime.app.installations() if not found.suspended_at]
    if not installations:
        raise SettingsError(f"none is active; install the App at {runtime.app.registration.html_url}/installations/new")
    for installation in installations:
        if lacking := _lacking(installation.permissions):
            owner = installation.account.login if installation.account else installation.id
            raise SettingsError(f"{owner} has not granted {lacking}; an owner must accept the App's new permissions")
    for first in runtime.app.client(installations[0].id).repositories()[:1]:
        runtime.remote(installations[0].id, first.full_name).tips()
        return f"{len(installations)} active; git reads {first.full_name}"
    return f"{len(installations)} active"


def _lacking(granted: dict[str, str]) -> str:
    short = [name for name, level in PERMISSIONS.items() if granted.get(name) not in _LEVELS[_LEVELS.index(level) :]]
    return ", ".join(f"{name}: {PERMISSIONS[name]}" for name in short)
