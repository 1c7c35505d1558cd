"""Read a pull request's threads, reviews and conversation from GraphQL's answer."""

from collections.abc import Iterator
from typing import Any

from agentnote_core.errors import NotFoundError
from agentnote_core.github.access import Access
from agentnote_core.review.comments import answered_receipt, find_suggestion, has_findings
from agentnote_core.review.model import Anchor, Comment, Discussion, Item, Review

MOST_REPLY_PAGES = 10

PAGE_INFO = "pageInfo { hasNextPage endCursor }"
COMMENT = "id fullDatabaseId url body createdAt lastEditedAt isMinimized author { __typename login }"
REVIEW = f"{COMMENT} state"
THREAD = f"""id isResolved path subjectType diffSide startDiffSide originalLine originalStartLine
    comments(first: 100) {{ {PAGE_INFO} nodes {{ {REVIEW} diffHunk originalCommit {{ oid }} }} }}"""

_REPLIES = f"""query($id: ID!, $after: String) {{ node(id: $id) {{ ... on PullRequestReviewThread {{
    comments(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ {REVIEW} }} }} }} }} }}"""
_NOUNS = {"reviewThreads": "threads", "reviews": "reviews", "comments": "conversation comments"}


def nodes(parent: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    return filter(None, (parent[name] or {}).get("nodes") or [])


def read_discussion(access: Access, pull: dict[str, Any], is_private: bool) -> Discussion:
    threads = list(nodes(pull, "reviewThreads"))
    open_threads = [thread for thread in threads if not thread["isResolved"]]
    cut = [f"its first {len(pull[name]['nodes']):,} {noun}" for name, noun in _NOUNS.items() if _is_cut(pull[name])]
    for thread in open_threads:
        thread["comments"] = read_replies(access, thread["id"], thread["comments"])
    if any(_is_cut(thread["comments"]) for thread in open_threads):
        cut.append(f"the first {MOST_REPLY_PAGES * 100:,} comments of a thread")
    said = [(node, as_comment(node)) for node in nodes(pull, "comments") if _is_shown(node)]
    return Discussion(
        author=(pull["author"] or {}).get("login"),
        is_private=is_private,
        threads=tuple(filter(None, map(_thread, open_threads))),
        reviews=tuple(_reviews(pull)),
        conversation=tuple(
            Item(id=node["id"], url=comment.url, comments=(comment,))
            for node, comment in said
            if not (comment.is_bot or comment.by_agent) and has_findings(comment.body)
        ),
        replies=tuple(comment for _, comment in said if comment.by_agent),
        resolved=tuple(thread["id"] for thread in threads if thread["isResolved"]),
        problems=(f"The pull request is past a limit; we read {' and '.join(cut)}.",) if cut else (),
    )


def read_replies(access: Access, thread_id: str, read: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return a thread's comments, going on from those already read."""
    comments = read or {"pageInfo": {"hasNextPage": True, "endCursor": None}, "nodes": []}
    while _is_cut(comments) and len(comments["nodes"]) < MOST_REPLY_PAGES * 100:
        thread = access.graphql(_REPLIES, {"id": thread_id, "after": comments["pageInfo"]["endCursor"]})["node"]
        if not thread:
            raise NotFoundError("a review thread was deleted while we read it", 404)
        comments = thread["comments"] | {"nodes": comments["nodes"] + thread["comments"]["nodes"]}
    return comments


def as_comment(node: dict[str, Any], *, may_suggest: bool = False) -> Comment:
    author = node["author"] or {}
    return Comment(
        id=int(node["fullDatabaseId"]),
        author=author.get("login"),
        is_bot=author.get("__typename") == "Bot",
        body=node["body"],
        url=node["url"],
        created_at=node["createdAt"],
        edited_at=node["lastEditedAt"],
        by_agent=answered_receipt(node["body"]) is not None,
        suggestion=find_suggestion(node["body"]) if may_suggest else None,
    )


def _thread(thread: dict[str, Any]) -> tuple[Item, Anchor] | None:
    everything = list(nodes(thread, "comments"))
    comments = tuple(as_comment(node, may_suggest=True) for node in everything if _is_shown(node))
    if not comments:
        return None
    root, side = everything[0], thread["diffSide"]
    commit = (root["originalCommit"] or {}).get("oid")
    # A comment on a whole file may claim line 1.
    line = None if thread["subjectType"] == "FILE" else thread["originalLine"]
    start = line and thread["originalStartLine"]
    start_side = (start and thread["startDiffSide"]) or side
    anchor = Anchor(commit, thread["path"], side, start_side, start or line, line, root["diffHunk"])
    return Item(id=thread["id"], url=comments[0].url, comments=comments), anchor


def _reviews(pull: dict[str, Any]) -> Iterator[Review]:
    """Each author's latest word. A reply in a thread comes with an empty review, which says nothing."""
    latest = {
        tuple((node["author"] or {}).values()): node
        for node in nodes(pull, "reviews")
        if node["state"] != "PENDING" and (node["state"] != "COMMENTED" or node["body"].strip())
    }
    for node in latest.values():
        if node["state"] in ("COMMENTED", "CHANGES_REQUESTED") and _is_shown(node) and has_findings(node["body"]):
            yield Review(id=node["id"], url=node["url"], comments=(as_comment(node),), verdict=node["state"])


def _is_shown(node: dict[str, Any]) -> bool:
    return not node["isMinimized"] and node.get("state") != "PENDING"


def _is_cut(connection: dict[str, Any] | None) -> bool:
    return bool(connection and connection["pageInfo"]["hasNextPage"])
