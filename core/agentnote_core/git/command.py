"""Run git: argument lists, a time limit, and no fetch that we did not ask for."""

import io
import os
import resource
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

from agentnote_core.errors import GitError, LimitError, NoMatchError, RemoteError
from agentnote_core.redaction import redact

TIME_LIMIT = 600
MAX_OUTPUT_BYTES = 72 * 2**20
MAX_MEMORY_BYTES = 2**30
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
        # With files at its other two ends, git's output can be read up to a limit and no pipe can fill.
        with TemporaryFile() as given, TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            try:
                process = subprocess.Popen(
                    ["git", "-C", str(self.directory), *arguments],
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env={**self.environment, **_OFFLINE, **_LITERAL, **(extra or {})},
                    pass_fds=() if self.lock is None else (self.lock,),
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise GitError("git is not installed, or not on the PATH") from None
            _cap_memory(process.pid)
            output = self._finish(process, arguments[0])
            errors.seek(max(errors.seek(0, os.SEEK_END) - 2**16, 0))
            reason = (
                " ".join(redact(errors.read().decode(errors="replace")).split())[-400:] if process.returncode else ""
            )
        if process.returncode == 1 and not reason:
            raise NoMatchError(f"git {arguments[0]} found nothing")
        if "out of memory" in reason.lower() and "remote" not in reason:
            raise LimitError(f"git {arguments[0]} needs more than {MAX_MEMORY_BYTES >> 30} GiB of memory")
        if process.returncode:
            raise GitError(f"git {arguments[0]} failed: {reason or f'status {process.returncode}'}")
        return output

    def _finish(self, process: "subprocess.Popen[bytes]", name: str) -> bytes:
        assert process.stdout
        deadline, output, waiting = time.monotonic() + self.time_limit, io.BytesIO(), select.poll()
        waiting.register(process.stdout, select.POLLIN)
        with process:
            try:
                while output.tell() <= MAX_OUTPUT_BYTES:
                    if (left := deadline - time.monotonic()) <= 0 or not waiting.poll(left * 1000):
                        raise RemoteError(f"git {name} took longer than {self.time_limit:g} s")
                    if not output.write(os.read(process.stdout.fileno(), 2**16)):
                        return output.getvalue()
                raise LimitError(f"git {name} gave more than {MAX_OUTPUT_BYTES >> 20} MiB")
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()


def _cap_memory(pid: int) -> None:
    """A few small trees can hold millions of paths, and git lists them all before it prints one."""
    if sys.platform == "linux":
        with suppress(OSError):  # It has ended already, or the host's own limit is lower.
            soft, _ = resource.prlimit(pid, resource.RLIMIT_DATA)
            if soft == resource.RLIM_INFINITY:
                resource.prlimit(pid, resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def configured(config: Mapping[str, str]) -> dict[str, str]:
    """Return settings as git reads them from its environment, where no list of processes shows them."""
    environment = {"GIT_CONFIG_COUNT": str(len(config))}
    for index, (key, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment
