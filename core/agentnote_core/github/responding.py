"""Reply to feedback and resolve threads, with the caller's token."""

from agentnote_core.errors import GitHubError, InputError
from agentnote_core.github.discussion import as_comment, read_replies
from agentnote_core.github.pulls import PullRequest
from agentnote_core.github.user import User
from agentnote_core.publishing.section import plain
from agentnote_core.redaction import redact
from agentnote_core.review.comments import item_id, mark_reply
from agentnote_core.review.model import Handled, Item, Thread

MAX_REPLY_LENGTH = 60_000

_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"


def respond(
    user: User, login: str, pull: PullRequest, item: Item, target: str, text: str | None, resolve: bool
) -> Handled:
    """Post `text` unless the caller already has, and then resolve if asked. `target` is the item's id or receipt."""
    is_thread = isinstance(item, Thread) or item.state == "resolved"
    if text is not None and not 0 < len(text.strip()) <= MAX_REPLY_LENGTH:
        raise InputError(f"a reply must have from 1 to {MAX_REPLY_LENGTH:,} characters")
    if resolve and not is_thread:
        raise InputError("only a review thread can be resolved; reply to this, or acknowledge it")
    state, url, problem = item.state, None, None
    if text is not None:
        receipt = target if item_id(target) == item.id != target else item.receipt or item.id
        url = _reply_once(user, login, pull, item, mark_reply(redact(text), receipt), is_thread)
        if receipt == item.receipt and state != "resolved":
            state = "answered"
        elif state != "resolved":
            problem = "The reviewer has written more since that receipt. Read it again; it stays open."
    if resolve and state != "resolved" and not problem:
        try:
            user.graphql(_RESOLVE, {"id": item.id})
            state = "resolved"
        except GitHubError as error:
            problem = f"The thread is still open. Resolving needs a token with Contents write access. {error}"
    return Handled(item.id, state, url, problem)


def _reply_once(user: User, login: str, pull: PullRequest, item: Item, body: str, is_thread: bool) -> str:
    if is_thread:
        present = [as_comment(node) for node in read_replies(user, item.id)["nodes"] if node]
        # Not through GraphQL, which would hide the reply in the caller's draft review.
        path = f"pulls/{pull.number}/comments/{present[0].id}/replies"
    else:
        present = list(pull.read(history=False).discussion.replies)
        path, body = f"issues/{pull.number}/comments", f"In reply to {item.url}:\n\n{body}"
    for comment in present:
        if (comment.author, plain(comment.body)) == (login, plain(body)):
            return comment.url
    return str(user.request("POST", pull.path(path), {"body": body}).data["html_url"])
