"""Find the repository, the pull request and the token. No address is ever taken from the checkout."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from agentnote_core.errors import InputError
from agentnote_core.git.clone import Clone, RemoteName
from agentnote_core.settings import ClientSettings

_PULL = re.compile(
    r"(?:(?:https?://[^/]+/)?([\w.-]+/[\w.-]+)(?:#|/pull/)|#)?([1-9]\d{0,8})(?:[/#?]\S*)?", re.ASCII | re.IGNORECASE
)


@dataclass(frozen=True)
class Target:
    repository: str
    number: int


def parse_pull(text: str) -> tuple[str | None, int]:
    """Return the repository, if one is named, and the number."""
    found = _PULL.fullmatch(text.strip())
    if found is None:
        raise InputError(f"{text[:100]!r} is not a pull request; give 12, OWNER/REPO#12 or its address")
    return found[1], int(found[2])


def candidates(clone: Clone | None, settings: ClientSettings) -> list[RemoteName]:
    """Return the remotes that may hold the pull request, the likeliest first."""
    remotes = clone.remotes() if clone else []
    if not remotes:
        raise InputError("this is not a checkout with a remote on GitHub; name the pull request as OWNER/REPO#12")
    host = urlsplit(settings.github_url).hostname or ""
    # A host without a dot is an alias in the user's SSH configuration.
    usable = [r for r in remotes if settings.url or r.host.removeprefix("ssh.") == host or "." not in r.host]
    if not usable:
        raise InputError(
            f"no remote is on {host}. If you trust {remotes[0].host} with your token, set AGENTNOTE_GITHUB_URL to it"
        )
    return usable


def find_token(settings: ClientSettings) -> str:
    token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
    if not token:
        with suppress(OSError, subprocess.SubprocessError):
            command = ["gh", "auth", "token", "--hostname", urlsplit(settings.github_url).netloc]
            token = subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, text=True, timeout=20
            )
    if not re.fullmatch(r"[!-~]+", token := (token or "").strip()):
        raise InputError("found no GitHub token; set GH_TOKEN or GITHUB_TOKEN, or run: gh auth login")
    return token
