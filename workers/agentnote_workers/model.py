"""What the two jobs that use a model share: the snapshot, and a call that is counted."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from agentnote_core.errors import CapError, ModelError
from agentnote_core.explain.asking import read_answer
from agentnote_core.explain.model import Request
from agentnote_core.explain.snapshot import Snapshot, take_snapshot
from agentnote_core.git.patches import read_diff
from agentnote_core.github.pulls import PullRequest
from agentnote_core.provider import complete
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.report.model import Report
from agentnote_core.report.story import tell_story
from agentnote_core.store import spending, work
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.spending import DAY
from agentnote_core.store.work import Job, Kind
from agentnote_workers.runtime import Runtime

_BYTES_A_TOKEN = 3


def snapshot_of(
    runtime: Runtime, repository: StoredRepository, report: Report, rules: tuple[str, ...], **options: Any
) -> Snapshot:
    patches = runtime.mirror(repository).read(lambda files: read_diff(files, report.base, report.head))
    return take_snapshot(tell_story(report), patches, rules, **options)


def ask_model(
    runtime: Runtime,
    repository: StoredRepository,
    pull: Job,
    purpose: str,
    request: Request,
    rules: tuple[str, ...] | None,
    is_wanted: Callable[[], bool],
) -> dict[str, Any]:
    _confirm(runtime, repository, pull, rules)
    cap, now = runtime.settings.model_daily_tokens, runtime.clock()
    estimate = request.size // _BYTES_A_TOKEN + request.most_tokens
    with runtime.database.begin() as connection:
        call = spending.reserve(connection, repository.installation_id, pull, purpose, estimate, cap, now)
    if call is None:
        retry_in = DAY - now % DAY + 1 if estimate <= cap else None
        raise CapError(f"this would pass the installation's cap of {cap:,} tokens a day", retry_in=retry_in)
    try:
        text, tokens = complete(runtime.settings, request, is_wanted)
    except ModelError as error:
        if not error.may_have_cost:
            with runtime.database.begin() as connection:
                spending.release(connection, call)
        raise
    with runtime.database.begin() as connection:
        spending.report_tokens(connection, call, tokens)
    return read_answer(text)


def _confirm(runtime: Runtime, repository: StoredRepository, pull: Job, rules: tuple[str, ...] | None) -> None:
    """Ask GitHub just before code is sent. A change of settings does not sync a closed pull request."""
    found = PullRequest(runtime.client(repository), repository.id, repository.full_name, pull.number).read(
        history=False
    )
    if found.config.explain != rules or asks_to_skip(found.page.body):
        with runtime.database.begin() as connection:
            work.mark_due(connection, replace(pull, kind=Kind.SYNC), runtime.clock())
        raise ModelError("what may be sent to the model has just changed", retry_in=10)
