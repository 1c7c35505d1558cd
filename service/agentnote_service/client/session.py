"""What the commands and the MCP tools both do."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentnote_core.errors import GitError, InputError, NotFoundError
from agentnote_core.git.clone import Clone
from agentnote_core.review.model import Followup, Thread
from agentnote_core.review.pinning import move_to_working_tree
from agentnote_core.review.serving import with_items
from agentnote_core.review.why import Why
from agentnote_core.settings import ClientSettings, read_settings
from agentnote_service.client.source import Source
from agentnote_service.client.target import Target, candidates, find_token, parse_pull
from agentnote_service.client.why import ask_why

if TYPE_CHECKING:
    from agentnote_core.explain.model import Explanation
    from agentnote_service.client.service import ServiceSource

LONGEST_WAIT = 3600


class Session:
    def __init__(self, directory: Path) -> None:
        self._directory, self.clone = directory, Clone.find(directory)

    @cached_property
    def settings(self) -> ClientSettings:
        return read_settings(ClientSettings)

    @cached_property
    def service(self) -> "ServiceSource | None":
        if not self.settings.url:
            return None
        from agentnote_service.client.service import ServiceSource

        return ServiceSource(self.settings.url, self.settings)

    @cached_property
    def source(self) -> Source:
        if self.service:
            return self.service
        from agentnote_service.client.direct import DirectSource  # PyGithub takes half a second to import.

        return DirectSource(self.settings.github_url, find_token(self.settings), self.clone)

    def why(self, target: str) -> Why:
        return ask_why(target, self._directory, self.service)

    def explanation(self, target: Target, supplied: object = None, refresh: bool = False) -> "Explanation":
        """Notes are uploaded for the commit that is checked out, which must be the pull request's head."""
        if self.service is None:
            raise InputError("only a service holds explanations; set AGENTNOTE_URL")
        if supplied is None:
            return self.service.explanation(target, *(("POST", "/refresh", {"force": True}) if refresh else ()))
        if not isinstance(supplied, dict):
            raise InputError("the notes must be a JSON object with change and files")
        is_here = self.clone and self.clone.has_remote(target.repository)
        head = {"head_sha": self.clone.head} if self.clone and is_here else {}
        return self.service.explanation(target, "PUT", body=head | supplied)

    def target(self, pull: int | str | None) -> Target:
        repository, number = parse_pull(str(pull)) if pull is not None else (None, None)
        if number:
            return Target(repository or candidates(self.clone, self.settings)[0].repository, number)
        remotes = candidates(self.clone, self.settings)
        assert self.clone
        for remote in remotes:
            if number := self.clone.checked_out_pull(remote):
                return Target(remote.repository, number)
        refusal = None
        for remote in remotes:
            try:
                for owner, branch in self.clone.pushed_as():
                    if numbers := self.source.open_numbers(remote.repository, owner, branch):
                        return Target(remote.repository, max(numbers))
            except NotFoundError as error:
                refusal = error if len(remotes) == 1 else None
        raise refusal or InputError("found no open pull request from this branch; name one by its number")

    def followup(self, target: Target, *, everything: bool, only: str | None, wait: float) -> Followup:
        """Wait here, between requests, so that no thread of the server does."""
        deadline = time.monotonic() + wait
        while True:
            followup = self.source.followup(target, everything, only)
            left = deadline - time.monotonic()
            if left <= 0 or any(item.state == "new" for item in followup.items):
                return self._in_working_tree(followup)
            time.sleep(min(left, self.source.poll_seconds))

    def _in_working_tree(self, followup: Followup) -> Followup:
        """Where the checkout cannot tell, the lines stay those of the head, and each thread's `commit` says so."""
        clone = self.clone
        if not followup.threads or clone is None or not clone.has_remote(followup.repository):
            return followup
        files, head = clone.files(followup.repository), followup.head_sha
        moved: list[Thread] | None = None
        with suppress(GitError):
            moved = move_to_working_tree(followup.threads, files, head) if files.available([head]) else None
        if moved is None:
            problem = f"This checkout cannot read commit {head[:7]}, so the lines are that commit's. Run: git fetch"
            return replace(followup, problems=(*followup.problems, problem))
        if not clone.contains(head):
            problem = f"Your HEAD lacks the pull request's head {head[:7]}. Are you on its branch, and up to date?"
            followup = replace(followup, problems=(*followup.problems, problem))
        return with_items(followup, [*moved, *followup.items[len(moved) :]])
