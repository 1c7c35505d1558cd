"""A user's own clone: its remotes, its branch and its files."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agentnote_core.errors import GitError, RemoteError
from agentnote_core.git.command import Git, configured
from agentnote_core.git.objects import as_lines
from agentnote_core.git.remote import FETCH, NO_NEGOTIATION, classified
from agentnote_core.git.working_tree import WorkingTree

_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?|ssh|git)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/|(?:[\w.-]+@)?(?P<scp>[\w.-]+):/?)"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
# A fork's pull requests are upstream.
_PREFERRED = {"upstream": 0, "github": 1, "origin": 2}


@dataclass(frozen=True)
class RemoteName:
    name: str
    host: str
    repository: str
    web_address: str


class Clone:
    def __init__(self, directory: Path) -> None:
        """`directory` is the top of the working tree, where there is one."""
        self.directory, self._git = directory, Git(directory)

    @classmethod
    def find(cls, directory: Path) -> "Clone | None":
        with suppress(GitError):
            return cls(Path(Git(directory).text("rev-parse", "--show-toplevel")))
        return None

    def remotes(self) -> list[RemoteName]:
        found = []
        for key, value in self._config.items():
            name, address = re.fullmatch(r"remote\.(.+)\.url", key), _ADDRESS.fullmatch(value)
            if name and address:
                host = (address["host"] or address["scp"]).lower()
                port = address["port"] if address["port"] and address["scheme"].startswith("http") else ""
                found.append(RemoteName(name[1], host, address["name"], f"https://{host}{port}/{address['name']}"))
        return sorted(found, key=lambda remote: _PREFERRED.get(remote.name, len(_PREFERRED)))

    def has_remote(self, repository: str) -> bool:
        """Whether this is a clone of the repository, or of a fork by the same name."""
        return any(r.repository.split("/")[1].lower() == repository.split("/")[1].lower() for r in self.remotes())

    @property
    def head(self) -> str:
        return self._git.text("rev-parse", "HEAD")

    def contains(self, commit: str) -> bool:
        with suppress(GitError):
            return not self._git.text("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD")
        return False

    def checked_out_pull(self, remote: RemoteName) -> int | None:
        """`gh pr checkout` has a fork's branch track the pull request's own ref."""
        pull = re.fullmatch(r"refs/pull/(\d+)/head", self._of_branch("merge"))
        return int(pull[1]) if pull and self._of_branch("remote") == remote.name else None

    def pushed_as(self) -> list[tuple[str, str]]:
        """Return each owner and name under which the current branch may be on GitHub."""
        tracked = self._of_branch("merge").removeprefix("refs/heads/")
        # A branch made from the default branch tracks that, and is not its pull request.
        names = [self._branch, "" if tracked in ("main", "master") else tracked]
        addresses = map(_ADDRESS.fullmatch, (self._of_branch("pushremote"), self._of_branch("remote")))
        repositories = [address["name"] for address in addresses if address]
        repositories += [remote.repository for remote in reversed(self.remotes())]
        return list(dict.fromkeys((r.split("/")[0], name) for name in filter(None, names) for r in repositories))

    def files(self, repository: str) -> WorkingTree:
        """What the clone lacks is fetched by id, with the user's own credentials. No ref moves."""

        def fetch(objects: Collection[str], are_blobs: bool) -> None:
            remotes = sorted(self.remotes(), key=lambda remote: remote.repository.lower() != repository.lower())
            if not remotes:
                raise RemoteError(f"this checkout has no remote for {repository}")
            online = {"GIT_ALLOW_PROTOCOL": "http:https:ssh:git:file"} | (
                configured(NO_NEGOTIATION) if are_blobs else {}
            )
            try:
                self._git.run(*FETCH, "--stdin", "--", remotes[0].name, stdin=as_lines(objects), extra=online)
            except GitError as error:
                raise classified(error) from None

        return WorkingTree(self._git, fetch)

    @cached_property
    def _config(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self._git.text("config", "--list", "-z").split("\0"))
        return {key: value for key, _, value in entries}

    @cached_property
    def _branch(self) -> str:
        return self._git.text("branch", "--show-current")

    def _of_branch(self, setting: str) -> str:
        return self._config.get(f"branch.{self._branch}.{setting}", "")
