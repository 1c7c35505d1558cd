"""What the fake GitHub holds: repositories in real git, and pull requests with their edit history."""

import itertools
import json
import os
import subprocess
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.fake_github.reviews import REVIEWER, Comment, Thread, hunk_ending_at

APP_SLUG = "agentnote-test"
APP = ("Bot", APP_SLUG)
AUTHOR = ("User", "author")
NOTES = "refs/notes/agentnote"
GIT_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "dev"), ("EMAIL", "dev@example.com"))
}

ids = itertools.count(1000)


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


def git(directory, *arguments, stdin=b"", check=True):
    done = subprocess.run(["git", "-C", directory, *arguments], input=stdin, capture_output=True, env=GIT_ENV)
    assert not (check and done.returncode), done.stderr
    return None if done.returncode else done.stdout.decode(errors="replace")


def timestamp(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _data(content):
    raw = content if isinstance(content, bytes) else content.encode()
    return b"data %d\n%s\n" % (len(raw), raw)


class Repository:
    def __init__(self, path, full_name, installation):
        self.id, self.path, self.full_name, self.installation = next(ids), path, full_name, installation
        self.pulls = {}
        self.private, self.roles = True, {"author": "write", "reviewer": "write", "reader": "read"}
        self.answers, self.deleted = {}, False
        self.pushed = self.epoch = 1_780_000_000
        if not path.exists():
            git(path.parent, "init", "-q", "--bare", "--template=", "-b", "main", path.name)
            self.commit("main", "Start", {"README.md": "A sample.\n"})

    def git(self, *arguments, **options):
        return git(self.path, *arguments, **options)

    def ask(self, *arguments):
        """Answer from memory where we can, as GitHub does: its API does not start git for each field."""
        answers = self.answers
        if arguments not in answers:
            answers[arguments] = self.git(*arguments, check=False)
        return answers[arguments]

    def tip(self, ref):
        return (self.git("rev-parse", "-q", "--verify", ref, check=False) or "").strip() or None

    def commit(self, branch, message, files, note=None, start="main"):
        """Commit files (None deletes one) to a branch, which is made from `start` if it is new."""
        changes = b""
        for path, content in files.items():
            name = json.dumps(path, ensure_ascii=False).encode()
            changes += b"D %s\n" % name if content is None else b"M 100644 inline %s\n%s" % (name, _data(content))
        sha = self._import(
            branch if branch.startswith("refs/") else f"refs/heads/{branch}",
            message,
            changes,
            self.tip(branch) or self.tip(start),
        )
        self.answers = {
            question: answer for question, answer in self.answers.copy().items() if question[0] in ("log", "diff")
        }
        self.pushed += 1
        if note is not None:
            self.add_note(sha, note)
        for pull in self.pulls.values():
            if pull.branch == branch:
                pull.follow()
        return sha

    def reset(self, branch, start="main"):
        """Begin a force-push: the next commit to the branch follows `start`."""
        self.git("update-ref", f"refs/heads/{branch}", self.tip(start))

    def add_note(self, sha, note, ref=NOTES):
        content = json.dumps(note) if isinstance(note, dict) else note
        self._import(ref, "Add a note", b"N inline %s\n%s" % (sha.encode(), _data(content)), self.tip(ref))

    def clone(self, directory, url, branch):
        """Make a user's checkout. Its remote names the fake, and git reaches the repository by path."""
        address = f"{url}/{self.full_name}.git"
        git(directory.parent, "clone", "-q", "--no-local", "-b", branch, self.path, directory)
        git(directory, "remote", "set-url", "origin", address)
        git(directory, "config", f"url.{self.path}.insteadOf", address)
        git(directory, "fetch", "-q", "origin", "refs/notes/*:refs/notes/*", "refs/entire/*:refs/entire/*")
        return directory

    def open_pull(self, branch, body="", base="main", number=None, fork=None):
        pull = Pull(self, number or len(self.pulls) + 1, branch, base, [(body, AUTHOR)], fork=fork)
        pull.follow()
        self.pulls[pull.number] = pull
        return pull

    def as_json(self):
        return {
            "id": self.id,
            "full_name": self.full_name,
            "default_branch": "main",
            "private": self.private,
            "pushed_at": timestamp(self.pushed),
        }

    def _import(self, ref, message, changes, parent):
        header = f"commit {ref}\nmark :1\ncommitter dev <dev@example.com> {self.epoch + next(ids)} +0000\n"
        stream = header.encode() + _data(message) + (f"from {parent}\n".encode() if parent else b"") + changes
        return self.git("fast-import", "--quiet", stdin=stream + b"\nget-mark :1\n").strip()


@dataclass
class Pull:
    repository: Repository
    number: int
    branch: str
    base_branch: str
    revisions: list
    """Each body with its editor, oldest first."""
    comments: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    title: str = "Retry payments"
    author: tuple = AUTHOR
    state: str = "OPEN"
    fork: Repository | None = None
    merge_commit: str | None = None
    replaced: list = field(default_factory=list)
    history_lag: int = 0
    head: str = ""
    base: str = ""
    updated: float = 0

    @property
    def body(self):
        return self.revisions[-1][0]

    @property
    def app_edits(self):
        return sum(editor == APP for _, editor in self.revisions)

    @property
    def label(self):
        return f"{(self.fork or self.repository).full_name.split('/')[0]}:{self.branch}"

    @property
    def app_comments(self):
        return [comment for comment in self.comments if comment.author == APP]

    def add_comment(self, body, author=REVIEWER, **options):
        self.comments.append(Comment(body, author, **options))
        self.updated = time.time()
        return self.comments[-1]

    def add_review(self, body, state="COMMENTED", author=REVIEWER, **options):
        self.reviews.append(Comment(body, author, state, **options))
        self.updated = time.time()
        return self.reviews[-1]

    def add_thread(
        self, path, line, body="Why?", author=REVIEWER, start=None, side="RIGHT", start_side=None, **options
    ):
        """Comment on lines of the present head, or with no line on the whole file."""
        diff = self.repository.ask("diff", f"{self.base}...{self.head}", "--", path)
        hunk, start_side = hunk_ending_at(diff, side, line), start_side or (start and side)
        comments = [Comment(body, author, **options)]
        self.threads.append(Thread(self.head, path, line, start, side, start_side, hunk, comments))
        self.updated = time.time()
        return self.threads[-1]

    def edit(self, body, editor=AUTHOR):
        if body != self.body:
            self.revisions.append((body, editor))
            self.updated = time.time()

    def follow(self):
        """Take up the branches' tips, as GitHub does on a push or a change of base."""
        if self.fork:
            self.repository.git("fetch", "-q", self.fork.path, self.branch)
        before, self.head = self.head, (self.fork or self.repository).tip(self.branch)
        self.base = self.repository.tip(self.base_branch)
        if before and self.repository.git("merge-base", "--is-ancestor", before, self.head, check=False) is None:
            self.replaced.append(before)
        self.repository.git("update-ref", f"refs/pull/{self.number}/head", self.head)
        self.updated = time.time()

    def as_json(self):
        return {
            "number": self.number,
            "state": "open" if self.state == "OPEN" else "closed",
            "body": self.body or None,
            "head": {"sha": self.head, "ref": self.branch},
            "base": {"sha": self.base, "ref": self.base_branch},
            "updated_at": timestamp(self.updated),
            "merged_at": timestamp(self.updated) if self.state == "MERGED" else None,
        }

    def event(self, action="synchronize"):
        return {
            "action": action,
            "pull_request": self.as_json(),
            "repository": self.repository.as_json(),
            "installation": {"id": self.repository.installation},
        }
