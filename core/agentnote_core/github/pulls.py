"""Read a pull request and its repository's settings in one query, and write to it."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any

from agentnote_core.config import CONFIG_NAME, CONFIG_PATH, Config, parse_config, unreadable_config
from agentnote_core.errors import NotFoundError
from agentnote_core.github.access import Access
from agentnote_core.github.activity import thread_state
from agentnote_core.github.discussion import COMMENT, PAGE_INFO, REVIEW, THREAD, nodes, read_discussion
from agentnote_core.github.payloads import Repository
from agentnote_core.provenance.carrying import MOST_HEADS
from agentnote_core.provenance.generated import Exclusions
from agentnote_core.publishing.model import Editor, OwnComment, Page, Revision, Write
from agentnote_core.redaction import redact
from agentnote_core.report.model import Heading, Sizes
from agentnote_core.review.model import Discussion

# Each list's fields, and how many pages to read. Sizes only rank files and commits, so they may stop short.
_LISTS = {
    "comments": (COMMENT, 100),
    "reviews": (REVIEW, 50),
    "reviewThreads": (THREAD, 20),
    "commits": ("commit { oid additions deletions }", 3),
    "files": ("path additions deletions", 3),
}
_BLOB = "... on Blob { text isTruncated }"


def _list(name: str, after: str = "") -> str:
    return f"{name}(first: 100{after}) {{ totalCount {PAGE_INFO} nodes {{ {_LISTS[name][0]} }} }}"


def _query(variables: str, of_repository: str, of_pull: str) -> str:
    return f"""query($owner: String!, $name: String!, $number: Int!, {variables}) {{
      repository(owner: $owner, name: $name) {{ {of_repository} pullRequest(number: $number) {{ {of_pull} }} }} }}"""


_PULL = _query(
    "$config: String!, $history: Boolean!",
    f"""databaseId nameWithOwner url isPrivate
        config: object(expression: $config) {{ {_BLOB} }}
        attributes: object(expression: "HEAD:.gitattributes") {{ {_BLOB} }}
        ignore: object(expression: "HEAD:.agentnoteignore") {{ {_BLOB} }}
        folder: object(expression: "HEAD:.github") {{ ... on Tree {{ entries {{ name }} }} }}""",
    f"""title updatedAt author {{ login }} headRefName mergeCommit {{ oid }}
        headRepository {{ databaseId nameWithOwner isPrivate }}
        timelineItems(last: {MOST_HEADS}, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {{
          nodes {{ ... on HeadRefForcePushedEvent {{ beforeCommit {{ oid }} }} }} }}
        body state headRefOid baseRefOid isCrossRepository baseRef {{ target {{ oid }} }} {" ".join(map(_list, _LISTS))}
        userContentEdits(first: 30) @include(if: $history) {{ nodes {{ diff editor {{ __typename login }} }} }}""",
)


@dataclass(frozen=True)
class Snapshot:
    full_name: str
    repo_url: str
    base: str
    """The base as GitHub recorded it for the pull request."""
    base_tip: str | None
    """Where the base branch is now."""
    commit_count: int
    from_fork: bool
    page: Page
    sizes: Sizes
    config: Config
    exclusions: Exclusions
    heading: Heading
    discussion: Discussion
    fork: Repository | None
    """None if the branch is in this repository, or its fork is deleted or hidden from us."""
    replaced_heads: tuple[str, ...]
    """The heads that force-pushes replaced, oldest first."""
    merge_commit: str | None
    thread_state: str | None


class PullRequest:
    def __init__(self, client: Access, repository_id: int, full_name: str, number: int) -> None:
        self._client, self.repository_id, self._full_name = client, repository_id, full_name
        self.asked_name, self.number = full_name, number

    def read(self, *, history: bool) -> Snapshot:
        repository = self._repository(history)
        names = [entry["name"] for entry in (repository["folder"] or {}).get("entries") or []]
        if repository["config"] is None and (name := next(filter(CONFIG_NAME.fullmatch, names), None)):
            repository = self._ask(_PULL, config=f"HEAD:.github/{name}", history=history)
        pull = repository["pullRequest"]
        self._read_further_pages(pull)
        files = {node["path"]: node["additions"] + node["deletions"] for node in nodes(pull, "files")}
        commits = (node["commit"] for node in nodes(pull, "commits"))
        return Snapshot(
            full_name=repository["nameWithOwner"],
            repo_url=repository["url"],
            base=pull["baseRefOid"],
            base_tip=pull["baseRef"]["target"]["oid"] if pull["baseRef"] else None,
            commit_count=pull["commits"]["totalCount"],
            from_fork=pull["isCrossRepository"],
            page=self._page(pull),
            sizes=Sizes(
                {commit["oid"]: commit["additions"] + commit["deletions"] for commit in commits},
                files,
                all_files=bool(pull["files"]) and len(files) >= pull["files"]["totalCount"],
            ),
            config=_config(repository["config"]),
            exclusions=Exclusions(*((repository[name] or {}).get("text") or "" for name in ("attributes", "ignore"))),
            heading=Heading(
                title=redact(pull["title"]),
                author=(pull["author"] or {}).get("login"),
                state=pull["state"].lower(),
                branch=pull["headRefName"],
                head_repository=(pull["headRepository"] or {}).get("nameWithOwner"),
                updated_at=datetime.fromisoformat(pull["updatedAt"]).timestamp(),
            ),
            discussion=read_discussion(self._client, pull, repository["isPrivate"]),
            fork=_fork(pull["headRepository"]) if pull["isCrossRepository"] else None,
            replaced_heads=tuple(old["oid"] for node in nodes(pull, "timelineItems") if (old := node["beforeCommit"])),
            merge_commit=pull["mergeCommit"]["oid"] if pull["mergeCommit"] else None,
            thread_state=thread_state(pull["reviewThreads"]),
        )

    def is_still(self, page: Page, write: Write) -> bool:
        """Read again, just before a write."""
        if write.comment_id is not None:
            body = self._client.request("GET", self.path(f"issues/comments/{write.comment_id}")).data["body"]
            return OwnComment(write.comment_id, body) in page.comments
        pull = self._client.pull(self.repository_id, self.number)
        return (pull.body or "", pull.head.sha, pull.state == "open") == (page.body, page.head, page.is_open)

    def apply(self, write: Write) -> None:
        if write.target == "description":
            verb, path = "PATCH", f"pulls/{self.number}"
        elif write.comment_id is None:
            verb, path = "POST", f"issues/{self.number}/comments"
        else:
            verb, path = "DELETE" if write.body is None else "PATCH", f"issues/comments/{write.comment_id}"
        self._client.request(verb, self.path(path), None if write.body is None else {"body": write.body})

    def path(self, tail: str) -> str:
        return f"/repositories/{self.repository_id}/{tail}"

    def _ask(self, query: str, **variables: Any) -> dict[str, Any]:
        owner, name = self._full_name.split("/")
        data = self._client.graphql(query, {"owner": owner, "name": name, "number": self.number, **variables})
        return dict(data["repository"])

    def _repository(self, history: bool) -> dict[str, Any]:
        """Ask by name, and make sure that the name has not passed to another repository."""
        try:
            repository = self._ask(_PULL, config=f"HEAD:{CONFIG_PATH}", history=history)
            if repository["databaseId"] != self.repository_id:
                raise NotFoundError(f"{self._full_name} is now another repository", 404)
        except NotFoundError:
            full_name = self._client.repository(self.repository_id).full_name
            if full_name == self._full_name:
                raise
            self._full_name = full_name
            return self._repository(history)
        return repository

    def _read_further_pages(self, pull: dict[str, Any]) -> None:
        """Extend the pull request's lists in place, all in one query for each page."""
        for page in count(1):
            unfinished = [name for name in _LISTS if pull[name] and pull[name]["pageInfo"]["hasNextPage"]]
            cursors = {name: pull[name]["pageInfo"]["endCursor"] for name in unfinished if page < _LISTS[name][1]}
            if not cursors:
                return
            variables = ", ".join(f"${name}: String!" for name in cursors)
            query = _query(variables, "", " ".join(_list(name, f", after: ${name}") for name in cursors))
            for name, more in self._ask(query, **cursors)["pullRequest"].items():
                pull[name] = more | {"nodes": pull[name]["nodes"] + more["nodes"]}

    def _page(self, pull: dict[str, Any]) -> Page:
        comments = tuple(
            OwnComment(int(node["fullDatabaseId"]), node["body"])
            for node in nodes(pull, "comments")
            if "agentnote-" in node["body"] and self._editor(node["author"]) == "us"
        )
        history = None
        if "userContentEdits" in pull:
            edits = nodes(pull, "userContentEdits")
            history = tuple(Revision(node["diff"], self._editor(node["editor"])) for node in edits)
        return Page(pull["headRefOid"], pull["state"] == "OPEN", pull["body"], comments, history)

    def _editor(self, actor: dict[str, str] | None) -> Editor:
        if actor is None or actor["__typename"] != "Bot":
            return "person"
        return "us" if self._client.is_our_bot(actor["login"]) else "bot"


def _fork(node: dict[str, Any] | None) -> Repository | None:
    return (
        Repository(id=node["databaseId"], full_name=node["nameWithOwner"], private=node["isPrivate"]) if node else None
    )


def _config(blob: dict[str, Any] | None) -> Config:
    if blob is None:
        return Config()
    if blob.get("text") is None or blob["isTruncated"]:
        return unreadable_config("it is not a UTF-8 text file of a usual size")
    return parse_config(blob["text"])
