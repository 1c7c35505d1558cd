"""Time pinning and serving review threads: python -m bench.threads [THREADS FILES]"""

import random
import sys
import tempfile
from pathlib import Path
from subprocess import run

import requests

from agentnote_core.git.command import Git
from agentnote_core.git.revisions import Revisions
from agentnote_core.review.lines import split_lines
from agentnote_core.review.model import Anchor, Item
from agentnote_core.review.pinning import pin_threads
from bench.timing import median_time, real_sources, show
from tests.fake_github import FakeGitHub
from tests.notes import TRAILER, note, turn
from tests.processes import COMMAND, environment, serving, wait_for

PUSHES = 5


def review(repository, threads, count):
    """Spread the threads over five pushes, each of which shifts lines in a third of the files."""
    rng = random.Random(1)
    sources = [lines for lines in map(split_lines, real_sources()) if 50 < len(lines) < 1500]
    files = {f"pkg/file{number}.py": list(sources[number % len(sources)]) for number in range(count)}
    changed, pull = list(files), None
    for push in range(PUSHES + 1):
        record = note(turn(f"Rework part {push} of the package", changed))
        repository.commit("feature", f"Work{TRAILER}", {path: "".join(files[path]) for path in changed}, record)
        pull = pull or repository.open_pull("feature")
        for path in rng.choices(list(files), k=threads // PUSHES * (push < PUSHES)):
            pull.add_thread(path, rng.randint(1, len(files[path])), "Please explain this. " * 10)
        changed = rng.sample(list(files), count // 3)
        for path in changed:
            files[path].insert(rng.randrange(len(files[path])), f"added_in_push_{push} = True\n")
    return pull


def time_git(pull):
    def files():
        return Revisions(Git(pull.repository.path), None)

    anchors = [
        (Item(id=t.id, url="", comments=()), Anchor(t.commit, t.path, start_line=t.line, line=t.line, hunk=t.hunk))
        for t in pull.threads
    ]
    show("pin", median_time(lambda: pin_threads(anchors, files(), pull.base, pull.head), 5))
    show("blame", median_time(lambda: files().blame(pull.base, pull.head, {t.path for t in pull.threads}), 5))


def time_serving(github, pull, folder):
    with serving(github, folder, **github.credentials()) as service, requests.Session() as session:
        service.deliver("pull_request", pull.event())
        wait_for(lambda: pull.app_comments, 300)
        token = github.token_for("author")
        session.headers["Authorization"] = f"Bearer {token}"
        address = f"{service.url}/api/repos/acme/shop/pulls/1/followup"
        print(f"pinned: {len(session.get(address).json()['threads'])} of {len(pull.threads)}")
        for query in ("format=json", "format=prompt", "format=prompt&budget=60000"):
            show(f"serve {query}", median_time(lambda query=query: session.get(f"{address}?{query}").content, 31))
        checkout = pull.repository.clone(folder / "checkout", github.url, "feature")
        for name, url in (("through the service", service.url), ("direct", "")):
            env = environment(github_url=github.url, url=url) | {"GH_TOKEN": token}
            options = {"cwd": checkout, "env": env, "check": True, "capture_output": True}
            show(f"followup, {name}", median_time(lambda options=options: run([COMMAND, "followup"], **options), 3))


if __name__ == "__main__":
    sizes = [*map(int, sys.argv[1:])] or [500, 100]
    with tempfile.TemporaryDirectory() as scratch, FakeGitHub(Path(scratch)) as fake:
        reviewed = review(fake.add_repository(), *sizes)
        time_git(reviewed)
        time_serving(fake, reviewed, Path(scratch))
