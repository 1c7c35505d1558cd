"""Input past each limit is refused with its reason, by a service whose memory is capped."""

import json
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from agentnote_core.errors import LimitError, RemoteError
from agentnote_core.git.command import Git
from tests.fake_github import FakeGitHub
from tests.notes import note, turn
from tests.reviewed import PATH, open_reviewed
from tests.world import World

# The heap, with the stacks of all threads.
CAP = 600 * 2**20


def many_commits(repository):
    commit = "commit refs/heads/feature\ncommitter dev <dev@example.com> 1 +0000\ndata 1\nx\n"
    repository.git("fast-import", "--quiet", stdin=(f"{commit}from refs/heads/main\n" + commit * 5_000).encode())
    return repository.open_pull("feature")


def large_notes(repository):
    text = json.dumps(note(turn("x " * 1_900_000)))
    for number in range(10):
        repository.commit("feature", "Work", {PATH: str(number)}, text + " " * number)
    return repository.open_pull("feature")


def endless_tree(repository):
    """Seven small trees that hold ten million paths."""
    entry = f"100644 blob {repository.git('rev-parse', 'main:README.md').strip()}"
    for _ in range(7):
        listing = "".join(f"{entry}\tfolder-number-{number}\n" for number in range(10))
        entry = f"040000 tree {repository.git('mktree', stdin=listing.encode()).strip()}"
    pull = open_reviewed(repository)
    head = repository.git("commit-tree", "-p", "main", "-m", "Work", entry.split()[2]).strip()
    repository.git("update-ref", "refs/heads/feature", head)
    pull.follow()
    repository.ask = lambda *question, ask=repository.ask: "" if question[0] in ("log", "diff") else ask(*question)
    return pull


def many_threads(repository):
    pull = open_reviewed(repository)
    for _ in range(2_001):
        pull.add_thread(PATH, 1).resolved = True
    return pull


def sync_capped(build, folder):
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    with FakeGitHub(folder) as github:
        world = World(github, folder / "data")
        world.sync(pull := build(world.repository), seconds=1)
        assert world.status(pull).due_at is None or not world.status(pull).error
        return world.status(pull).error or world.followup(pull)["problems"][0]


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (many_commits, "5,000 commits"),
        (large_notes, "32 MiB"),
        (endless_tree, "of memory"),
        (many_threads, "2,000 threads"),
    ],
)
def test_a_pull_request_past_a_limit(tmp_path, build, reason):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert reason in pool.submit(sync_capped, build, tmp_path).result()


def test_a_payload_past_the_limit(world):
    assert world.deliver("push", b" " * (25 * 2**20 + 1)).status_code == 413


def test_git_past_its_time_or_its_output(tmp_path):
    with pytest.raises(LimitError, match="72 MiB"):
        Git(tmp_path).run("-c", "alias.talk=!yes", "talk")
    with pytest.raises(RemoteError, match=r"longer than 0\.2 s"):
        Git(tmp_path, time_limit=0.2).run("-c", "alias.wait=!sleep 60", "wait")
