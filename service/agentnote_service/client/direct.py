"""Read GitHub and the checkout, with no service. Nothing remembers what was delivered."""

import time
from collections.abc import Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any

from agentnote_core.errors import InputError, RemoteError
from agentnote_core.git.checkout import Checkout
from agentnote_core.git.clone import Clone
from agentnote_core.github.pulls import PullRequest, Snapshot
from agentnote_core.github.responding import respond
from agentnote_core.github.transport import Transport
from agentnote_core.github.user import User
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.report.json_view import full_json
from agentnote_core.report.model import Report
from agentnote_core.review.feedback import place_threads, unplaced
from agentnote_core.review.model import Followup, Handled
from agentnote_core.review.serving import View, select, view_of
from agentnote_service.client.target import Target


class DirectSource:
    poll_seconds = 15.0

    def __init__(self, github_url: str, token: str, clone: Clone | None) -> None:
        self._user, self._found_clone = User(Transport(github_url), token), clone

    def open_numbers(self, repository: str, owner: str, branch: str) -> list[int]:
        return self._user.open_numbers(self._user.named(repository).id, owner, branch)

    def report(self, target: Target) -> dict[str, Any]:
        return full_json(self._report(target, self._pull(target).read(history=False)))

    def followup(self, target: Target, everything: bool, only: str | None) -> Followup:
        view = self._view(target, self._pull(target))
        return select(view, target.repository, target.number, everything=everything, only=only)

    def acknowledge(self, target: Target, receipts: Sequence[str]) -> list[Handled]:
        raise InputError("only a service remembers what was delivered; set AGENTNOTE_URL, or reply instead")

    def respond(self, target: Target, item: str, text: str | None, resolve: bool) -> Handled:
        if self._login is None:
            raise InputError("this token has no user, so it cannot reply or resolve")
        pull = self._pull(target)
        return respond(self._user, self._login, pull, self._view(target, pull).find(item), item, text, resolve)

    @cached_property
    def _login(self) -> str | None:
        return self._user.login()

    @property
    def _clone(self) -> Clone:
        if self._found_clone is None:
            raise InputError("without AGENTNOTE_URL, this must run in a checkout of the repository")
        return self._found_clone

    def _pull(self, target: Target) -> PullRequest:
        repository = self._user.named(target.repository)
        return PullRequest(self._user, repository.id, repository.full_name, target.number)

    def _report(self, target: Target, snapshot: Snapshot) -> Report:
        base, head = snapshot.base, snapshot.page.head
        if self._clone.files(target.repository).available({base, head}) != {base, head}:
            raise RemoteError("the pull request's commits cannot be fetched into this checkout")
        report = Checkout(self._clone.directory).report(base, head)
        report = replace(report, repo_url=snapshot.repo_url, from_fork=snapshot.from_fork)
        return report.without_prompts() if asks_to_skip(snapshot.page.body) else report

    def _view(self, target: Target, pull: PullRequest) -> View:
        def look_up(logins: Set[str]) -> dict[str, bool | None]:
            with ThreadPoolExecutor(8) as pool:
                return dict(pool.map(lambda login: (login, self._user.is_writer(pull.repository_id, login)), logins))

        snapshot = pull.read(history=False)
        report, discussion = self._report(target, snapshot), snapshot.discussion
        feedback = replace(
            unplaced(discussion, report, look_up, time.time()),
            threads=place_threads(discussion, report, self._clone.files(target.repository)),
            trusted_bots=snapshot.config.trusted_bots,
        )
        return view_of(feedback, self._login, {})
