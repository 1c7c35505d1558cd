"""Reply to feedback and resolve threads, with the caller's token."""

from agentnote_core.github.discussion import as_comment, read_replies
from agentnote_core.github.pulls import PullRequest
from agentnote_core.github.user import User
from agentnote_core.publishing.section import plain
from agentnote_core.review.answering import answer, is_thread
from agentnote_core.review.comments import mark_reply
from agentnote_core.review.model import Handled, Item

_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"


def respond(
    user: User, login: str, pull: PullRequest, item: Item, target: str, text: str | None, resolve: bool
) -> Handled:
    """Post `text` unless the caller already has, and then resolve if asked. `target` is the item's id or receipt."""

    def post(receipt: str, said: str) -> str:
        return _reply_once(user, login, pull, item, mark_reply(said, receipt))

    return answer(item, target, text, resolve, post, lambda: user.graphql(_RESOLVE, {"id": item.id}))


def _reply_once(user: User, login: str, pull: PullRequest, item: Item, body: str) -> str:
    if is_thread(item):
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
