"""Find review activity that no webhook announced, with two requests for a repository."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from agentnote_core.errors import NotFoundError
from agentnote_core.github.access import Access
from agentnote_core.github.transport import is_last_page

_PULLS_A_QUERY = 50


def thread_state(threads: dict[str, Any]) -> str | None:
    """Say how many threads there are, and which of the last hundred are resolved."""
    flags = "".join("r" if node and node["isResolved"] else "o" for node in threads["nodes"][-100:])
    return f"{threads['totalCount']} {flags}" if flags else None


def thread_states(access: Access, full_name: str, numbers: Sequence[int]) -> dict[int, str | None]:
    """Leave out any that is gone. One such fails its whole query, so halve until the rest come through."""
    if len(numbers) <= _PULLS_A_QUERY:
        threads = "reviewThreads(last: 100) { totalCount nodes { isResolved } }"
        pulls = " ".join(f"p{number}: pullRequest(number: {number}) {{ {threads} }}" for number in numbers)
        query = f"query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {pulls} }} }}"
        with suppress(NotFoundError):
            found = access.graphql(query, dict(zip(("owner", "name"), full_name.split("/"), strict=True)))["repository"]
            return {int(alias[1:]): thread_state(pull["reviewThreads"]) for alias, pull in found.items()}
    half = len(numbers) // 2
    return (
        thread_states(access, full_name, numbers[:half]) | thread_states(access, full_name, numbers[half:])
        if half
        else {}
    )


def commented_since(
    access: Access, repository_id: int, since: float, etag: str | None
) -> tuple[set[int] | None, float, str | None]:
    """Return the pull requests with a newer review comment, or None if too many; the newest one's time; an ETag."""
    path = f"/repositories/{repository_id}/pulls/comments?sort=updated&direction=desc&per_page=100"
    answer = access.request("GET", path, etag=etag)
    if answer.status == 304:
        return set(), since, etag
    times = [(datetime.fromisoformat(item["updated_at"]).timestamp(), item["pull_request_url"]) for item in answer.data]
    numbers = {int(address.rpartition("/")[2]) for time, address in times if time >= since}
    is_all = is_last_page(answer) or times[-1][0] < since
    return numbers if is_all else None, max([since, *(time for time, _ in times)]), answer.headers.get("etag")
