"""Where a client gets its answers: the service, or GitHub and the checkout."""

from collections.abc import Sequence
from typing import Any, Protocol

from agentnote_core.review.model import Followup, Handled
from agentnote_service.client.target import Target


class Source(Protocol):
    poll_seconds: float

    def open_numbers(self, repository: str, owner: str, branch: str) -> list[int]: ...

    def report(self, target: Target) -> dict[str, Any]: ...

    def followup(self, target: Target, everything: bool, only: str | None) -> Followup: ...

    def acknowledge(self, target: Target, receipts: Sequence[str]) -> list[Handled]: ...

    def respond(self, target: Target, item: str, text: str | None, resolve: bool) -> Handled: ...
