"""A checkout's files as they are on disk, as one more revision. Nothing in the checkout is changed."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from agentnote_core.git.changes import RAW, parse_changes
from agentnote_core.git.history import PLAIN_DIFF
from agentnote_core.git.revisions import MAX_FILE_BYTES, Revisions
from agentnote_core.review.model import WORKING_TREE


class WorkingTree(Revisions):
    """Its git must run at the top of the checkout."""

    def renames(self, old: str, new: str, paths: Iterable[str]) -> dict[str, str]:
        if new != WORKING_TREE:
            return super().renames(old, new, paths)
        # A copy of the index that also names the untracked files lets git see a move that was never staged.
        with tempfile.TemporaryDirectory() as folder:
            index, scratch = Path(folder, "index"), {"GIT_INDEX_FILE": f"{folder}/index"}
            shutil.copy2(self.git.directory / self.git.text("rev-parse", "--git-path", "index"), index)
            self.git.run("add", "--intent-to-add", "--ignore-errors", "--", ".", extra=scratch)
            changes = parse_changes(self.git.run("diff", *PLAIN_DIFF, *RAW, "-M", old, "--", extra=scratch))
        wanted = set(paths)
        return {
            change.old_path: change.path for change in changes if change.status == "R" and change.old_path in wanted
        }

    def _locate(self, commit: str, paths: set[str]) -> dict[str, str]:
        if commit != WORKING_TREE:
            return super()._locate(commit, paths)
        found = {}
        for path in paths:
            file = self.git.directory / path
            # A link could lead to a secret outside the checkout. As in git, its content is where it points.
            if not file.parent.resolve().is_relative_to(self.git.directory.resolve()):
                continue
            if file.is_symlink():
                content = bytes(file.readlink())
            elif file.is_file():
                content = file.read_bytes() if file.stat().st_size <= MAX_FILE_BYTES else b"\0"
            else:
                continue
            found[path] = f"{WORKING_TREE}:{path}"
            self._keep(found[path], content)
        return found
