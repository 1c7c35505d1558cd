"""The pages of one pull request or one commit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden, NotFound, ServiceUnavailable

from agentnote_core.explain.model import Explanation
from agentnote_core.recent import Recent
from agentnote_core.report.model import Heading, Report
from agentnote_core.report.notices import record_notices
from agentnote_core.report.story import Story, tell_story
from agentnote_core.review.model import Thread
from agentnote_core.review.serving import View
from agentnote_core.store import pulls, status
from agentnote_service.api import Lines
from agentnote_service.dashboard.chapters import COMMITS_A_PAGE, chapters
from agentnote_service.dashboard.diffs import Diffs
from agentnote_service.dashboard.files import FilesView
from agentnote_service.dashboard.lists import page_number
from agentnote_service.endpoints import NUMBER, read_input
from agentnote_service.explanations import Explanations
from agentnote_service.gate import Gate, Visitor
from agentnote_service.origins import Origins
from agentnote_service.results import Results, has_a_say
from agentnote_workers.runtime import Runtime

# So many files come with the page, while they are small. The others are fetched as they scroll into view.
_FILES_AT_ONCE = 3
_LINES_AT_ONCE = 400


@dataclass(frozen=True)
class Subject:
    """A pull request, or with no number a commit."""

    visitor: Visitor
    address: str
    story: Story
    number: int | None = None
    heading: Heading | None = None
    view: View | None = None
    pull: int | None = None
    """The pull request whose records are shown."""
    explanation: Explanation | None = None

    @property
    def is_explained(self) -> bool:
        found = self.explanation
        return bool(found and (found.meta.state != "off" or found.files or found.change or found.meta.problem))

    @property
    def threads(self) -> list[Thread]:
        items = self.view.items if self.view else ()
        return [item for item in items if isinstance(item, Thread) and item.state != "resolved"]


class ChangePages:
    def __init__(
        self, runtime: Runtime, gate: Gate, results: Results, origins: Origins, diffs: Diffs, explanations: Explanations
    ) -> None:
        self._explanations = explanations
        self._runtime, self._gate, self._results, self._origins, self._diffs = runtime, gate, results, origins, diffs
        self._stories: Recent[Story] = Recent(600, runtime.clock, 8)
        self.routes = Blueprint("changes", __name__, url_prefix="/r/<owner>/<repo>")
        for tail, page in {"": self.story, "/files": self.files, "/file": self.file}.items():
            self.add(f"/pull/{NUMBER}{tail}", page)
            self.add(f"/commit/<sha>{tail}", page)
        self.routes.add_url_rule(f"/pull/{NUMBER}/status", view_func=self.status, methods=["GET", "POST"])
        self.routes.add_url_rule("/why", view_func=self.why)

    def add(self, rule: str, page: Callable[[Subject], ResponseReturnValue], verbs: tuple[str, ...] = ("GET",)) -> None:
        def answer(owner: str, repo: str, number: int | None = None, sha: str = "") -> ResponseReturnValue:
            visitor = self._gate.admit(f"{owner}/{repo}")
            try:
                return page(self._pull(visitor, number) if number else self._commit(visitor, sha))
            except ServiceUnavailable:
                if number is None or request.method == "POST":
                    raise
                return self.status(owner, repo, number), 503

        self.routes.add_url_rule(rule, rule, answer, methods=verbs)

    def story(self, subject: Subject) -> str:
        report, page = subject.story.report, page_number()
        told = chapters(report)
        shown = told[(page - 1) * COMMITS_A_PAGE : page * COMMITS_A_PAGE]
        notices = record_notices(report, notes_overdue=True)
        pages = {"page": page, "size": COMMITS_A_PAGE, "has_next": len(told) > page * COMMITS_A_PAGE}
        return render("story.html", subject, chapters=shown, notices=notices, **pages)

    def files(self, subject: Subject) -> str:
        view = self._files(subject)
        listed, ready, room = [view.listed(path) for path in view.comparison.files], {}, _LINES_AT_ONCE
        for file in [file for file in listed if not file.is_folded][:_FILES_AT_ONCE]:
            if (room := room - (file.size or _LINES_AT_ONCE // _FILES_AT_ONCE)) >= 0:
                path = file.change.path
                ready[path] = self._diffs.file(subject.visitor, view.comparison, path, view.needs_blame(path))
        notes = self._results.notes.all(subject.visitor, subject.number).values() if subject.number else ()
        resolved = [note for note in notes if note.resolved_at]
        return render("files.html", subject, files=view, listed=listed, ready=ready, resolved=resolved)

    def file(self, subject: Subject) -> ResponseReturnValue:
        view, path = self._files(subject), request.args.get("path", "")
        if request.args.get("head", view.comparison.head) != view.comparison.head:
            return render_template("message.html", message="There is a newer push. Reload the page to see it."), 409
        if path not in view.comparison.files:
            raise NotFound("This change does not touch that file.")
        diff = self._diffs.file(subject.visitor, view.comparison, path, view.needs_blame(path))
        return render(
            "file.html", subject, files=view, file=view.listed(path), diff=diff, whole="whole" in request.args
        )

    def status(self, owner: str, repo: str, number: int) -> Any:
        visitor = self._gate.admit(f"{owner}/{repo}")
        address = f"/r/{visitor.repository.full_name}/pull/{number}"
        with self._runtime.database.begin() as connection:
            heading = pulls.load_heading(connection, visitor.job(number))
            found = status.pull_statuses(connection, visitor.repository.full_name, number)
            progress = status.sync_progress(connection, visitor.job(number), self._runtime.clock())
        if not found or progress is None:
            raise self._results.not_yet(visitor, number)
        may_sync = has_a_say(visitor, heading.author if heading else None)
        if request.method == "POST":
            if not may_sync:
                raise Forbidden("Syncing again needs write permission, or being the pull request's author.")
            with self._runtime.database.begin() as connection:
                pulls.wake_dormant(connection, visitor.job(number))
            self._results.sync(visitor, number)
            return redirect(f"{address}/status", 303)
        known = {"visitor": visitor, "address": address, "number": number, "heading": heading}
        return render_template(
            "status.html", **known, status=found[0], is_busy=progress.awaited_head, may_sync=may_sync
        )

    def why(self, owner: str, repo: str) -> str:
        visitor = self._gate.admit(f"{owner}/{repo}")
        return render_template("why.html", visitor=visitor, why=read_input(Lines).ask(self._origins, visitor))

    def _pull(self, visitor: Visitor, number: int) -> Subject:
        report, view = self._results.report(visitor, number), self._results.view(visitor, number)
        if view.feedback.head != report.head:  # The threads' lines are those of another push.
            view = View(view.feedback, (), 0, ("Review threads are still being moved to the last push.",))
        with self._runtime.database.begin() as connection:
            heading = pulls.load_heading(connection, visitor.job(number))
        # A story holds its report, so the report's id stays its own.
        story = self._stories.get(id(report), lambda: tell_story(report))
        address, explanation = (
            f"/r/{visitor.repository.full_name}/pull/{number}",
            self._explanations.get(visitor, number),
        )
        return Subject(visitor, address, story, number, heading, view, number, explanation)

    def _commit(self, visitor: Visitor, sha: str) -> Subject:
        known = self._origins.commit(visitor, sha, request.args.get("pull", None, int))
        report = Report("", known.commit.sha, (known.commit,), from_fork=known.from_fork)
        address = f"/r/{visitor.repository.full_name}/commit/{known.commit.sha}"
        return Subject(visitor, address, tell_story(report), pull=known.number or None)

    def _files(self, subject: Subject) -> FilesView:
        return FilesView(subject.story, self._diffs.compare(subject.visitor, subject.story.report), subject.threads)


def render(template: str, subject: Subject, **values: Any) -> str:
    return render_template(template, **vars(subject), subject=subject, report=subject.story.report, **values)
