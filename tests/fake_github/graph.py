"""The fake's GraphQL API."""

import re
from functools import cache
from pathlib import Path

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from tests.fake_github.access import login_of, may, sees
from tests.fake_github.state import timestamp

SCHEMA = build_schema(Path(__file__).with_name("schema.graphql").read_text())


@cache
def _document(query):
    document = parse(query)
    assert not validate(SCHEMA, document), validate(SCHEMA, document)
    return document


def answer(github, who, body):
    def repository(_, owner, name):
        found = github.named(f"{owner}/{name}")
        if not sees(who, found):
            raise GraphQLError("Could not resolve to a Repository.", extensions={"type": "NOT_FOUND"})
        return _repository(found, github.url, who)

    def find_thread(thread_id):
        for pull in (pull for found in github.repositories if sees(who, found) for pull in found.pulls.values()):
            for thread in [thread for thread in pull.threads if thread.id == thread_id]:
                return pull, thread
        raise GraphQLError("Could not resolve to a node.", extensions={"type": "NOT_FOUND"})

    def resolve(_, input):
        pull, thread = find_thread(input["threadId"])
        has_a_say = may(who, pull.repository, "contents", "push") or pull.author == ("User", login_of(who))
        if not (has_a_say and may(who, pull.repository, "contents", "write")):
            raise GraphQLError("Resource not accessible by personal access token", extensions={"type": "FORBIDDEN"})
        thread.resolved = True
        return {"thread": _thread(github.url, pull, thread)}

    root = {
        "repository": repository,
        "node": lambda _, id: _thread(github.url, *find_thread(id)),
        "resolveReviewThread": resolve,
    }
    result = execute_sync(SCHEMA, _document(body["query"]), root, None, body["variables"])
    errors = [{"message": error.message, **(error.extensions or {})} for error in result.errors or []]
    return {"data": result.data} | ({"errors": errors} if errors else {})


def _repository(repository, url, who):
    def pull_request(_, number):
        if number not in repository.pulls:
            raise GraphQLError("Could not resolve to a PullRequest.", extensions={"type": "NOT_FOUND"})
        return _pull(repository.pulls[number], url, who)

    return {
        "databaseId": repository.id,
        "nameWithOwner": repository.full_name,
        "isPrivate": repository.private,
        "url": f"{url}/{repository.full_name}",
        "object": lambda _, expression: _object(repository, expression),
        "pullRequest": pull_request,
    }


def _object(repository, expression):
    kind = repository.ask("cat-file", "-t", expression)
    if kind == "tree\n":
        names = repository.ask("ls-tree", "--name-only", expression).splitlines()
        return {"__typename": "Tree", "entries": [{"name": name} for name in names]}
    if kind is None:
        return None
    text = repository.ask("cat-file", "blob", expression)
    return {"__typename": "Blob", "text": None if "\0" in text else text, "isTruncated": False}


def _pull(pull, url, who):
    source = pull.fork or pull.repository
    replaced = [{"__typename": "HeadRefForcePushedEvent", "beforeCommit": {"oid": old}} for old in pull.replaced]
    base_tip = pull.repository.ask("rev-parse", "--verify", pull.base_branch)
    base = base_tip.strip() if base_tip and pull.state == "OPEN" else pull.base
    base = f"{pull.merge_commit}^" if pull.merge_commit not in (None, pull.head) else base
    # A description that was never edited has no history; afterwards the original is its oldest entry.
    edits = [{"diff": body, "editor": _actor(editor)} for body, editor in reversed(pull.revisions)][pull.history_lag :]
    return {
        "body": pull.body,
        "state": pull.state,
        "headRefOid": pull.head,
        "baseRefOid": pull.base,
        "baseRef": {"target": {"__typename": "Commit", "oid": base_tip.strip()}} if base_tip else None,
        "isCrossRepository": pull.fork is not None,
        "title": pull.title,
        "author": _actor(pull.author),
        "updatedAt": timestamp(pull.updated),
        "headRefName": pull.branch,
        "headRepository": _repository(source, url, who) if sees(who, source) else None,
        "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
        "timelineItems": lambda _, last, itemTypes: {"nodes": replaced[-last:]},
        "comments": _connection([_comment(url, pull, "issuecomment-", comment) for comment in pull.comments]),
        "reviews": _connection([_comment(url, pull, "pullrequestreview-", review) for review in pull.reviews]),
        "reviewThreads": _connection([_thread(url, pull, thread) for thread in pull.threads]),
        "commits": _connection(_commits(pull, base)[:250]),
        "files": _connection(_files(pull.repository.ask("diff", "--numstat", "-z", f"{base}...{pull.head}"))[:3000]),
        "userContentEdits": _connection(edits if len(edits) > 1 else []),
    }


def comment_url(url, pull, kind, comment):
    return f"{url}/{pull.repository.full_name}/pull/{pull.number}#{kind}{comment.id}"


def _comment(url, pull, kind, comment):
    return {
        "id": f"C_kw{comment.id}",
        "fullDatabaseId": str(comment.id),
        "url": comment_url(url, pull, kind, comment),
        "body": comment.body,
        "author": _actor(comment.author),
        "state": comment.state,
        "isMinimized": comment.minimized,
        "createdAt": timestamp(1_780_000_000),
        "lastEditedAt": timestamp(1_780_000_000 + comment.edits) if comment.edits else None,
    }


def _thread(url, pull, thread):
    """It has no `line` and no `isOutdated`: they can lag a push, so a query for them should fail."""
    written = {"diffHunk": thread.hunk, "originalCommit": thread.commit and {"oid": thread.commit}}
    return {
        "__typename": "PullRequestReviewThread",
        "id": thread.id,
        "isResolved": thread.resolved,
        "path": thread.path,
        "subjectType": "LINE" if thread.line else "FILE",
        "diffSide": thread.side,
        "startDiffSide": thread.start_side,
        "originalLine": thread.line or 1,
        "originalStartLine": thread.start_line,
        "comments": _connection([_comment(url, pull, "discussion_r", c) | written for c in thread.comments]),
    }


def _commits(pull, base):
    log = pull.repository.ask("log", "--reverse", "--numstat", "-z", "--format=%x01%H", f"{base}..{pull.head}")
    commits = []
    for entry in log.split("\x01")[1:]:
        totals = {key: sum(file[key] for file in _files(entry[40:])) for key in ("additions", "deletions")}
        commits.append({"commit": {"oid": entry[:40], **totals}})
    return commits


def _files(numstat):
    found = re.findall(r"(\d+|-)\t(\d+|-)\t(?:\0[^\0]*\0)?([^\0]+)\0", numstat)
    return [
        {"path": p, "additions": int(a.replace("-", "0")), "deletions": int(d.replace("-", "0"))} for a, d, p in found
    ]


def _actor(actor):
    return actor and {"__typename": actor[0], "login": actor[1]}


def _connection(nodes):
    def page(_, first=None, after=None, last=None):
        if last:
            first, after = last, max(len(nodes) - last, 0)
        if first is None or not 1 <= first <= 100:
            raise GraphQLError("`first` must be from 1 to 100.", extensions={"type": "EXCESSIVE_PAGINATION"})
        end = int(after or 0) + first
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"totalCount": len(nodes), "pageInfo": info, "nodes": nodes[end - first : end]}

    return page
