"""The rules of replying and resolving, whether GitHub holds the thread or we do."""

from collections.abc import Callable

from agentnote_core.errors import GitHubError, InputError
from agentnote_core.redaction import redact
from agentnote_core.review.comments import item_id
from agentnote_core.review.model import Handled, Item, Thread

MAX_REPLY_LENGTH = 60_000


def is_thread(item: Item) -> bool:
    return isinstance(item, Thread) or item.state == "resolved"


def answer(
    item: Item,
    target: str,
    text: str | None,
    resolve: bool,
    post: Callable[[str, str], str | None],
    close: Callable[[], object],
) -> Handled:
    """`target` is the item's id or receipt. `post` takes a receipt and a text, and returns the reply's address."""
    if text is not None and not 0 < len(text.strip()) <= MAX_REPLY_LENGTH:
        raise InputError(f"a reply must have from 1 to {MAX_REPLY_LENGTH:,} characters")
    if resolve and not is_thread(item):
        raise InputError("only a review thread can be resolved; reply to this, or acknowledge it")
    state, url, problem = item.state, None, None
    if text is not None:
        receipt = target if item_id(target) == item.id != target else item.receipt or item.id
        url = post(receipt, redact(text))
        if receipt == item.receipt and state != "resolved":
            state = "answered"
        elif state != "resolved":
            problem = "The reviewer has written more since that receipt. Read it again; it stays open."
    if resolve and state != "resolved" and not problem:
        try:
            close()
            state = "resolved"
        except GitHubError as error:
            problem = f"The thread is still open. Resolving needs a token with Contents write access. {error}"
    return Handled(item.id, state, url, problem)
