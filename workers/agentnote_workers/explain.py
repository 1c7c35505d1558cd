"""Explain a pull request. A run makes one call at most, so notes appear by batch and a question can go between."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter

from agentnote_core.errors import CapError, GitError, GitHubError, LimitError, ModelError
from agentnote_core.explain.asking import (
    cache_key,
    change_data,
    change_request,
    files_request,
    next_batch,
    read_files,
    read_note,
)
from agentnote_core.explain.model import ChangeNote, Failure, FileNote, Grounding, Notes, Request, Run
from agentnote_core.explain.serving import Stored
from agentnote_core.explain.snapshot import Snapshot
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.report.model import Report
from agentnote_core.store import explanations, pulls, repositories, work
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.work import Job, Kind, Lease, Outcome, Priority
from agentnote_workers.gather import Gathered
from agentnote_workers.model import ask_model, snapshot_of
from agentnote_workers.runtime import Runtime

MOST_TRIES = 3

_FILE_NOTE, _CHANGE_NOTE = TypeAdapter(tuple[FileNote, Grounding]), TypeAdapter(tuple[ChangeNote, Grounding])


def plan_explanation(
    runtime: Runtime, lease: Lease, repository: StoredRepository, found: Gathered, report: Report, dormant: bool
) -> None:
    """The end of a sync: store what the repository allows, and have the model start if there is something new."""
    snapshot, job = found.snapshot, lease.job
    rules = None if asks_to_skip(snapshot.page.body) or not runtime.settings.model else snapshot.config.explain
    with runtime.database.begin() as connection:
        stored = explanations.load_explanation(connection, job)
    if rules is None and stored.rules is None:
        return
    wanted = _wanted(runtime, report, rules, stored.refreshed_at)
    author = snapshot.heading.author
    is_live = rules is not None and snapshot.page.is_open and not dormant
    is_allowed = stored.allowed_head == report.head or bool(
        is_live and author and runtime.is_writer(repository, author.lower())
    )
    if (wanted, is_allowed) != (stored.wanted, stored.allowed_head == report.head):
        with runtime.database.begin() as connection:
            if work.renew(connection, lease, runtime.clock()):
                allowed = {"allowed_head": report.head} if is_allowed else {}
                explanations.change_explanation(connection, job, rules=rules, wanted=wanted, **allowed)
                work.mark_due(connection, replace(job, kind=Kind.EXPLAIN), runtime.clock(), Priority.BACKGROUND)


def ask_for_explanation(runtime: Runtime, job: Job, report: Report, stored: Stored, force: bool) -> None:
    """Without `force`, only the files that have no note are paid for."""
    now = runtime.clock()
    refreshed_at = now if force else stored.refreshed_at
    wanted = _wanted(runtime, report, stored.rules, refreshed_at)
    with runtime.database.begin() as connection:
        work.mark_due(connection, replace(job, kind=Kind.EXPLAIN), now, Priority.LIVE)
        explanations.change_explanation(
            connection, job, wanted=wanted, allowed_head=report.head, refreshed_at=refreshed_at, run=None
        )


def explain_pull(runtime: Runtime, lease: Lease) -> Outcome:
    with runtime.database.begin() as connection:
        repository = repositories.load_repository(connection, lease.job.subject_id)
        stored, report = explanations.load_explanation(connection, lease.job), pulls.load_report(connection, lease.job)
    if report is None or stored.rules is None or stored.allowed_head != report.head or not runtime.settings.model:
        return Outcome()
    rules, run = stored.rules, Run(stored.wanted, Notes(report.head), model=runtime.settings.model)
    step = _Step(
        runtime, lease, repository, stored, stored.run if stored.run and stored.run.wanted == run.wanted else run
    )
    try:
        key = repository.id, lease.job.number, report.head, stored.wanted
        return step.take(runtime.snapshots.get(key, lambda: snapshot_of(runtime, repository, report, rules)))
    except LimitError as error:
        step.save(state="refused", problem=error.sentence)
        return Outcome()
    except (GitError, GitHubError) as error:
        step.save(problem=f"{error.sentence} It will be tried again.")
        raise


class _Step:
    def __init__(self, runtime: Runtime, lease: Lease, repository: StoredRepository, stored: Stored, run: Run) -> None:
        self._runtime, self._lease, self._repository, self._stored, self._run = runtime, lease, repository, stored, run
        # A call that began before a forced refresh must not pass for a fresh one.
        self._started, supplied = runtime.clock(), stored.supplied
        self._theirs = supplied if supplied and supplied.head == run.notes.head else Notes(run.notes.head)

    def take(self, snapshot: Snapshot) -> Outcome:
        notes = self._run.notes
        settled = {*notes.files, *self._theirs.files, *(failure.path for failure in notes.failed if failure.was_asked)}
        keys = {path: self._key(file) for path, file in snapshot.files.items() if path not in settled}
        cached = self._cached(list(keys.values()))
        reused = {path: _FILE_NOTE.validate_json(cached[key]) for path, key in keys.items() if key in cached}
        batch = next_batch({path: snapshot.files[path] for path in keys if path not in reused})
        if not self.save(notes=replace(notes, files=notes.files | reused)):
            return Outcome()
        try:
            if batch:
                self._explain_files({path: snapshot.files[path] for path in batch}, keys)
                return Outcome(self._runtime.clock())
            if None not in settled:
                self._explain_change(snapshot)
        except ModelError as error:
            return self._after(error, [*batch] or [None])
        self.save(state="done", problem=None)
        return Outcome()

    def save(self, **changes: Any) -> bool:
        """Say whether this run is still the one that is wanted."""
        self._run = replace(self._run, **changes)
        with self._runtime.database.begin() as connection:
            is_ours = work.renew(connection, self._lease, self._runtime.clock())
            return is_ours and explanations.save_run(connection, self._lease.job, self._run)

    def _explain_files(self, files: dict[str, dict[str, object]], keys: Mapping[str, str]) -> None:
        written, failed = read_files(self._ask(files_request(list(files.values()))), files)
        self._cache({keys[path]: _FILE_NOTE.dump_json(note).decode() for path, note in written.items()})
        notes = self._run.notes
        self.save(notes=replace(notes, files=notes.files | written, failed=(*notes.failed, *failed)), problem=None)

    def _explain_change(self, snapshot: Snapshot) -> None:
        notes = self._run.notes
        told = {path: note for path, (note, _) in notes.files.items()}
        if notes.change or self._theirs.change or not told:
            return
        data = change_data(snapshot.overview, told)
        if cached := self._cached([key := self._key(data)]):
            change = _CHANGE_NOTE.validate_json(cached[key])
        else:
            change = read_note(ChangeNote, self._ask(change_request(data)).get("change"), bool(data["prompts"]))
            self._cache({key: _CHANGE_NOTE.dump_json(change).decode()})
        self.save(notes=replace(notes, change=change))

    def _after(self, error: ModelError, paths: list[str | None]) -> Outcome:
        now, is_capped = self._runtime.clock(), isinstance(error, CapError)
        if error.retry_in is not None and (is_capped or self._lease.failures + 1 < MOST_TRIES):
            self.save(problem=f"{error.sentence} It will be tried again{' after midnight UTC' * is_capped}.")
            return Outcome(now + error.retry_in, error=str(error), is_our_failure=not is_capped)
        notes, failed = self._run.notes, (Failure(path, str(error)) for path in paths)
        return Outcome(now if self.save(notes=replace(notes, failed=(*notes.failed, *failed)), problem=None) else None)

    def _ask(self, request: Request) -> dict[str, Any]:
        return ask_model(
            self._runtime, self._repository, self._lease.job, "notes", request, self._stored.rules, lambda: True
        )

    def _key(self, data: Mapping[str, object]) -> str:
        return cache_key(f"{self._runtime.settings.model_url} {self._runtime.settings.model}", data)

    def _cached(self, keys: list[str]) -> dict[str, str]:
        since, now = self._stored.refreshed_at, self._runtime.clock()
        with self._runtime.database.begin() as connection:
            return explanations.load_cached(connection, self._repository.id, keys, since, now)

    def _cache(self, notes: dict[str, str]) -> None:
        with self._runtime.database.begin() as connection:
            explanations.save_cached(connection, self._repository.id, notes, self._started)


def _wanted(runtime: Runtime, report: Report, rules: tuple[str, ...] | None, refreshed_at: float) -> str:
    prompts = [[(turn.prompt, turn.files_touched) for turn in record.interactions] for record in report.records]
    parts = report.base, report.head, prompts, rules, runtime.settings.model, runtime.settings.model_url, refreshed_at
    return sha256(repr(parts).encode()).hexdigest()[:32]
