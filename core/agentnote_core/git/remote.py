"""Talk to one repository on GitHub. The token travels in git's environment, and nowhere else."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agentnote_core.errors import GitError, RemoteError
from agentnote_core.git.command import Git, configured

FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
# Told what we have, a server would hold back the blobs of those commits.
NO_NEGOTIATION = {"fetch.negotiationAlgorithm": "noop"}

_INHERITED = re.compile(r"PATH|TMPDIR|GIT_EXEC_PATH|GIT_SSL_CA\w+|SSL_CERT_\w+|(?i:(https?|all|no)_proxy)")
_REMOTE_FAULT = re.compile(
    r"unable to access|could not read Username|Authentication failed|repository '.*' not found|not our ref|remote error"
    r"|RPC failed|early EOF|hung up|couldn't find remote ref|unadvertised object|expected flush|No space left"
)
_REFUSAL = re.compile(r"could not read Username|Authentication failed|not found|returned error: (?:30\d|40[134]|451)")


def isolated_environment() -> dict[str, str]:
    """Keep the host's proxy and certificates, and none of its git configuration or our own secrets."""
    kept = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    return kept | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


def is_refusal(error: GitError) -> bool:
    """Whether the repository is gone, has moved or is closed to us, so that asking again would not help."""
    return _REFUSAL.search(str(error)) is not None


def classified(error: GitError) -> GitError:
    return RemoteError(str(error)) if _REMOTE_FAULT.search(str(error)) else error


@dataclass(frozen=True)
class Remote:
    url: str
    token: str | None = field(repr=False)

    def run(self, git: Git, *arguments: str, stdin: bytes = b"", more: Mapping[str, str] | None = None) -> bytes:
        """Run a command that names this remote as `origin`, with any more settings."""
        credentials = b64encode(f"x-access-token:{self.token}".encode()).decode()
        config = {
            "remote.origin.url": self.url,
            "http.extraHeader": f"Authorization: Basic {credentials}" if self.token else "",
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "100",
            "http.lowSpeedTime": "60",
            "protocol.version": "2",
            "fetch.unpackLimit": "1",
            "maintenance.auto": "false",
        }
        # A pack can hold a changed note as a delta against one that we never fetched. Git asks for those in a batch.
        extra = {"GIT_ALLOW_PROTOCOL": "http:https", "GIT_NO_LAZY_FETCH": "0"} | configured({**config, **(more or {})})
        try:
            return git.run(*arguments, stdin=stdin, extra=extra)
        except GitError as error:
            raise classified(error) from None

    def tips(self) -> dict[str, str]:
        """Ask where the refs point, without fetching them."""
        listing = self.run(Git(Path("/"), isolated_environment()), "ls-remote", "--refs", "origin")
        return {
            ref: tip for tip, ref in (line.split("\t") for line in listing.decode(errors="replace").split("\n")[:-1])
        }
