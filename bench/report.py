"""Time the local commands: python -m bench.report [REPOSITORY BASE HEAD]"""

import sys
import tempfile
from pathlib import Path
from subprocess import run

from bench.sync import push
from bench.timing import median_time, show
from tests.fake_github.state import Repository
from tests.processes import COMMAND


def time_command(name, directory, *arguments):
    show(name, median_time(lambda: run([COMMAND, *arguments], cwd=directory, check=True, capture_output=True)))


if sys.argv[1:]:
    time_command("report", sys.argv[1], "report", sys.argv[2], "--head", sys.argv[3])
else:
    with tempfile.TemporaryDirectory() as folder:
        for commits in (3, 30, 250):
            repository = Repository(Path(folder, f"{commits}.git"), "acme/shop", 1)
            for _ in range(commits):
                push(repository, "feature")
            clone = repository.clone(Path(folder, str(commits)), "https://github.com", "feature")
            time_command(f"report, {commits} commits", clone, "report")
            time_command(f"why, {commits} commits", clone, "why", f"{next(clone.glob('src/*/*'))}:1")
