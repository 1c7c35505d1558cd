"""Time webhook to write against the floor, in one run: python -m bench.sync [--commits N] [--history N] [--rounds N]

The floor is what any tool must do: fetch the head (blobless) and the notes in parallel, run `git log`, GET, PATCH.
"""

import argparse
import base64
import json
import random
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import requests

from tests.fake_github import FakeGitHub
from tests.fake_github.state import GIT_ENV, NOTES, git
from tests.fake_model import FakeModel
from tests.notes import TRAILER, note, turn
from tests.processes import COMMAND, running, serving

LATENCY = 0.03
rng = random.Random(1)
WORDS = ["".join(rng.choices("abcdefghijklmnoprstu", k=rng.randint(2, 9))) for _ in range(3000)]


def prose(words):
    return ".\n".join(" ".join(rng.choices(WORDS, k=15)) for _ in range(words // 15))


def sample_note(paths):
    """About 19 KB, the mean of real notes."""
    return note(*(turn(prose(45), rng.sample(paths, 2), prose(330)) for _ in range(7)))


def build_history(path, commits, notes, note_bytes):
    """Write a default branch of `commits` commits and about 10 MB, and notes on the last of them."""
    git(path.parent, "init", "-q", "--bare", "-b", "main", path.name)
    stream = []

    def add(ref, mark, change, content):
        header = f"commit {ref}\nmark :{mark}\ncommitter dev <dev@example.com> {1_700_000_000 + mark} +0000\n"
        stream.append(f"{header}data 4\nWork\n{change}\ndata {len(content)}\n{content}\n")

    for mark in range(1, commits + 1):
        change = f"M 100644 inline pkg{mark % 20}/mod{mark % 7}/file{mark % 600}.py"
        add("refs/heads/main", mark, change, rng.randbytes(8_000_000 // commits).hex())
    for mark in range(max(1, commits - notes + 1), commits + 1):
        record = note(turn(rng.randbytes(note_bytes // 2).hex())) if note_bytes else sample_note(["a.py", "b.py"])
        add(NOTES, commits + mark, f"N inline :{mark}", json.dumps(record))
    git(path, "fast-import", "--quiet", stdin="".join(stream).encode())
    git(path, "repack", "-adq", "--window=0")


def push(repository, branch):
    paths = [f"src/part{rng.randrange(5)}/file{number}.py" for number in rng.sample(range(40), 4)]
    repository.commit(branch, f"Change{TRAILER}", {path: prose(300) for path in paths}, sample_note(paths))


def time_floor(github, pull, mirror, session):
    repository = pull.repository
    github.tokens["floor"] = repository.installation
    header = f"http.extraHeader=Authorization: Basic {base64.b64encode(b'x-access-token:floor').decode()}"
    fetch = ["git", "-C", mirror, "-c", header, "fetch", "-q", "--no-tags", "--no-auto-gc", "--no-write-fetch-head"]
    start = time.perf_counter()
    if not mirror.exists():
        git(mirror.parent, "init", "-q", "--bare", "--template=", mirror.name)
        remote = f'[remote "origin"]\nurl = {github.url}/{repository.full_name}.git\npromisor = true\n'
        (mirror / "config").write_text(
            f"[core]\nbare = true\nrepositoryformatversion = 1\n{remote}partialclonefilter = blob:none\n"
        )
    head = [*fetch, "--filter=blob:none", "origin", f"+refs/pull/{pull.number}/head:refs/heads/pull"]
    notes = [*fetch, "--no-filter", "--depth=1", "origin", f"+{NOTES}:{NOTES}"]
    fetches = [subprocess.Popen(arguments, env=GIT_ENV) for arguments in (head, notes)]
    assert [process.wait() for process in fetches] == [0, 0]
    assert "interactions" in git(mirror, "log", f"--notes={NOTES}", f"{pull.base}..{pull.head}")
    url = f"{github.url}/api/v3/repositories/{repository.id}/pulls/{pull.number}"
    session.patch(url, json={"body": session.get(url).json()["body"]}).raise_for_status()
    return time.perf_counter() - start


def time_service(github, pull, service):
    written = threading.Event()
    github.before("PATCH .*/pulls/", written.set)
    start = time.perf_counter()
    service.deliver("pull_request", pull.event())
    assert written.wait(120), service.log.read_text()
    return time.perf_counter() - start


def prime(github, pull, session):
    """Have the fake count the diff now: GitHub does that on the push, not when it is asked."""
    repository = pull.repository
    github.tokens["floor"] = repository.installation
    owner, name = repository.full_name.split("/")
    objects = " ".join(
        f'o{n}: object(expression: "HEAD:{path}") {{ __typename }}'
        for n, path in enumerate([".github", ".github/agentnote.yml", ".gitattributes", ".agentnoteignore"])
    )
    query = f'{{ repository(owner: "{owner}", name: "{name}") {{ {objects} pullRequest(number: 1) {{ body }} }} }}'
    assert "errors" not in session.post(f"{github.url}/api/graphql", json={"query": query, "variables": {}}).json()


def measure(folder, options):
    times = {(kind, who): [] for kind in ("first", "warm") for who in ("floor", "service")}
    session = requests.Session()
    session.headers["Authorization"] = "Bearer floor"
    build_history(folder / "template.git", options.history, options.notes, options.note_bytes)
    with ExitStack() as stack:
        github = stack.enter_context(FakeGitHub(folder, LATENCY))
        servers = {"database_url": options.database_url, "redis_url": options.redis_url}
        everything = FakeModel(github).settings | {"public_url": "https://agentnote.example.com"}
        settings = servers | github.credentials() | (everything if options.everything else {})
        service = stack.enter_context(serving(github, folder, **settings))
        if options.redis_url:
            stack.enter_context(running([COMMAND, "worker"], folder / "worker.log", env=service.env))
        time.sleep(4)  # Let the start-up sweep pass, so that only the webhook starts a sync.
        for number in range(options.rounds):
            git(folder, "clone", "-q", "--mirror", "template.git", f"r{number}.git")
            repository = github.add_repository(f"acme/r{number}", number + 1, folder / f"r{number}.git")
            if options.everything:
                repository.commit("main", "Configure", {".github/agentnote.yml": "explain: {enabled: true}"})
            for _ in range(options.commits):
                push(repository, "feature")
            pull = repository.open_pull("feature", "Words.")
            for path in repository.git("diff", "--name-only", "main", "feature").split()[: 5 * options.everything]:
                pull.add_thread(path, 1)
            for kind in ("first", "warm", "warm"):
                prime(github, pull, session)
                times[kind, "floor"].append(time_floor(github, pull, folder / f"floor{number}.git", session))
                times[kind, "service"].append(time_service(github, pull, service))
                time.sleep(6 if options.everything else 1.1)  # Writes are a second apart, and the comment settles.
                commits = int(repository.git("rev-list", "--count", "main..feature"))
                assert f"{commits} of {commits} commit" in pull.body
                push(repository, "feature")
    return {key: statistics.median(values) for key, values in times.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=3, help="commits in the pull request")
    parser.add_argument("--history", type=int, default=1000, help="commits on the default branch")
    parser.add_argument("--notes", type=int, default=300, help="how many of those have notes")
    parser.add_argument("--note-bytes", type=int, default=0, help="fill those notes with so much random text")
    parser.add_argument("--everything", action="store_true", help="with a model, a dashboard link and five threads")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database, instead of SQLite")
    parser.add_argument("--redis-url", default="", help="run the job in a worker process, through this Redis")
    with tempfile.TemporaryDirectory() as scratch:
        medians = measure(Path(scratch), parser.parse_args())
    for kind in ("first", "warm"):
        floor, service = medians[kind, "floor"], medians[kind, "service"]
        print(f"{kind:5} sync: floor {floor:.3f} s, service {service:.3f} s, {service / floor:.2f}x")
