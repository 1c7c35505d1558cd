"""Time the dashboard: python -m bench.pages [--postgres] [--prompts N] [--files N]"""

import argparse
import hashlib
import itertools
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import requests
from playwright.sync_api import sync_playwright

from agentnote_core.provenance.model import Agent, Attribution, Change, Commit, Interaction, Record
from agentnote_core.report.model import Heading, Report
from agentnote_core.store import commits, index
from agentnote_core.store.database import Database
from agentnote_core.store.work import Job, Kind
from bench.sync import sample_note
from bench.timing import median_time, real_sources, show
from tests.fake_github import FakeGitHub
from tests.notes import TRAILER
from tests.processes import find_chromium, serving, wait_for
from tests.servers import Postgres

rng = random.Random(2)
WORDS = ["retry", *("".join(rng.choices("abcdefghijklmnoprstu", k=rng.randint(3, 9))) for _ in range(30_000))]
JAPANESE = ["再試行", *("".join(chr(rng.randint(0x4E00, 0x5400)) for _ in range(2)) + "を" for _ in range(3_000))]
# Zipf's law: the first word is in nearly every commit.
SHARES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words):
    if rng.random() < 0.3:
        return "".join(rng.choices(JAPANESE, cum_weights=SHARES[: len(JAPANESE)], k=words))
    return " ".join(rng.choices(WORDS, cum_weights=SHARES, k=words))


def fill(database, repository, prompts):
    """Store pull requests of four commits with five prompts each, as syncs would."""
    for number in range(10, 10 + prompts // 20):
        job, at, made = Job(Kind.SYNC, repository.id, number), int(time.time()) - number * 3600, []
        for place in range(4):
            turns = tuple(Interaction(prose(30), prose(150)) for _ in range(5))
            record = Record(None, (Agent("claude", f"model-{number % 4}"),), (), turns, Attribution(80, "file"))
            sha = hashlib.sha1(f"{number} {place}".encode()).hexdigest()
            made.append(Commit(sha, prose(6), (Change("src/a.py", "M"),), authored_at=at, record=record))
        with database.begin() as connection:
            commits.save_commits(connection, job, made, "current")
            index.index_pull(
                connection, job, Heading(prose(6), "dev", "merged", "b", None, at), Report("", "", tuple(made))
            )


def open_pulls(repository, files):
    sources = [text for text in real_sources() if 5_000 < len(text) < 25_000]
    usual = {f"src/file{number}.py": sources[number] for number in range(12)}
    repository.commit("main", "Base", usual)
    for paths in (list(usual)[start : start + 4] for start in (0, 4, 8)):
        edited = {path: usual[path].replace("return ", "return  ") for path in paths}
        repository.commit("usual", f"Work{TRAILER}", edited, sample_note(paths))
    many = {
        f"pkg{number // 50}/file{number}.py": f"# {number}\n{sources[number % 20][:1500]}" for number in range(files)
    }
    repository.commit("large", f"Work{TRAILER}", many, sample_note(list(many)))
    return repository.open_pull("usual"), repository.open_pull("large")


def measure(folder, options, stack):
    github, url = (
        stack.enter_context(FakeGitHub(folder)),
        options.postgres and stack.enter_context(Postgres()).new_database(),
    )
    repository = github.add_repository()
    pulls = open_pulls(repository, options.files)
    service = stack.enter_context(serving(github, folder, database_url=url or "", **github.credentials()))
    wait_for(lambda: all(pull.app_edits for pull in pulls), 300)
    fill(Database(url or f"sqlite:///{folder}/data/agentnote.db"), repository, options.prompts)
    time.sleep(65 if url else 3)  # PostgreSQL gathers its statistics once a minute.
    session, root = requests.Session(), f"{service.url}/r/acme/shop"
    session.get(f"{service.url}/auth/login").raise_for_status()
    session.get(f"{root}/pull/1/status").raise_for_status()
    searches = [
        f"?q={words}{tab}"
        for words in ("retry", "再試行", WORDS[5000], f"retry {WORDS[1][:3]}")
        for tab in ("", "&tab=commits")
    ]
    pages = ["/pull/1", "/pull/1/files", "/pull/1/file?path=src/file5.py", "/why?ref=usual&path=src/file5.py&line=9"]
    for path in ["", *pages, "/pull/2/files", *searches]:
        first, later = (median_time(lambda p=path: session.get(root + p).raise_for_status(), n) for n in (1, 9))
        show(f"{path or 'repository'} (first {first * 1000:.0f} ms)", later)
    page = stack.enter_context(sync_playwright()).chromium.launch(executable_path=find_chromium()).new_page()
    page.goto(f"{service.url}/auth/login")
    show("the large pull request in Chromium", median_time(lambda: page.goto(f"{root}/pull/2/files"), 5))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--prompts", type=int, default=100_000)
    parser.add_argument("--files", type=int, default=3_000)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
        measure(Path(scratch), parser.parse_args(), started)
