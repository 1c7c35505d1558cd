"""Count the model's calls, and time our own part: python -m bench.explain [FILES]"""

import sys
import tempfile
import time
from pathlib import Path

from bench.timing import real_sources
from tests.fake_github import FakeGitHub
from tests.fake_model import FakeModel
from tests.notes import TRAILER, note, turn
from tests.world import World

with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder)) as github:
    model = FakeModel(github)
    world = World(github, Path(folder, "data"), **model.settings)
    world.configure("explain: {enabled: true}")
    repository, sources = world.repository, real_sources()
    files = {
        f"pkg/file{n}.py": f"# {n}\n{sources[n % 100][:3000]}" for n in range(int(sys.argv[1]) if sys.argv[1:] else 40)
    }
    repository.commit("feature", f"Work{TRAILER}", files, note(turn("Write the package's modules", files)))
    pull = repository.open_pull("feature")

    def rebase():
        repository.commit("main", "Elsewhere", {"other.txt": "x\n"})
        repository.reset("feature")
        repository.commit("feature", f"Work{TRAILER}", files)

    pushes = {
        "the first push": lambda: None,
        "a rebase": rebase,
        "a change to one file": lambda: repository.commit("feature", "Fix", {"pkg/file1.py": "fixed\n"}),
    }
    for name, push in pushes.items():
        push()
        model.requests.clear()
        world.deliver("pull_request", pull.event())
        world.step()
        start = time.perf_counter()
        while world.step_model():
            pass
        seconds, explained = time.perf_counter() - start, sum(map(len, model.explained))
        assert len(world.api(pull, "/explanation").json["files"]) == len(files)
        print(f"{name}: {len(model.requests)} calls, {explained} files explained, {seconds:.2f} s")
        world.now += 2
