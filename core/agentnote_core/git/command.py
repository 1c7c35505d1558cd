"""Run git: argument lists, a time limit, and no fetch that we did not ask for."""

import os
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agentnote_core.errors import GitError, NoMatchError, RemoteError
from agentnote_core.redaction import redact

TIME_LIMIT = 600
MIN_VERSION = (2, 31)

# Without a protocol, a partial clone cannot fetch a missing object behind our back.
_OFFLINE = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}


@dataclass(frozen=True)
class Git:
    directory: Path
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    lock: int | None = None
    """A locked file that git inherits, so that the lock outlives us if git does."""
    time_limit: float = TIME_LIMIT

    def run(self, *arguments: str, stdin: bytes = b"", extra: Mapping[str, str] | None = None) -> bytes:
        try:
            process = subprocess.Popen(
                ["git", "-C", str(self.directory), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**self.environment, **_OFFLINE, **_LITERAL, **(extra or {})},
                pass_fds=() if self.lock is None else (self.lock,),
                start_new_session=True,
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on the PATH") from None
        try:
            output, errors = process.communicate(stdin, timeout=self.time_limit)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            raise RemoteError(f"git {arguments[0]} took longer than {self.time_limit:g} s") from None
        if process.returncode == 1 and not errors:
            raise NoMatchError(f"git {arguments[0]} found nothing")
        if process.returncode:
            reason = " ".join(redact(errors.decode(errors="replace")).split())[-400:]
            raise GitError(f"git {arguments[0]} failed: {reason or f'status {process.returncode}'}")
        return output

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()


def configured(config: Mapping[str, str]) -> dict[str, str]:
    """Return settings as git reads them from its environment, where no list of processes shows them."""
    environment = {"GIT_CONFIG_COUNT": str(len(config))}
    for index, (key, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment
