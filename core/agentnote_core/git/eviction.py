"""Keep the mirrors under their cap, and delete those of repositories that are gone."""

import fcntl
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agentnote_core.git.cache import locked


def disk_use(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # Git is at work in there.
            total += path.lstat().st_blocks * 512
    return total


def evict(mirrors: Path, cap: float, known: Callable[[], set[int]]) -> None:
    """The least recently used go first, and none that is in use."""
    folders = [folder for folder in mirrors.glob("*") if folder.name.isdigit()]
    wanted = known()  # Asked for after the listing, so that a new repository's mirror is not taken for a stray.
    for folder in folders:
        if int(folder.name) not in wanted:
            shutil.rmtree(folder, ignore_errors=True)
    sizes = {store: disk_use(store) for store in mirrors.glob("*/*.git")}
    excess = sum(sizes.values()) - cap
    for store in sorted(sizes, key=_last_used):
        if excess <= 0:
            return
        with suppress(BlockingIOError), locked(store.with_suffix(".lock"), fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(store, ignore_errors=True)
            excess -= sizes[store]


def _last_used(store: Path) -> float:
    with suppress(OSError):
        return store.with_suffix(".lock").stat().st_mtime
    return 0
