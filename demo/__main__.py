"""Run the real service against the fake GitHub, and print what it writes and what an agent receives."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from demo.sample import add_history, open_sample_pull, push_above_the_comment, review_sample
from tests.fake_github import FakeGitHub
from tests.processes import serving, wait_for


def show(title, text):
    print(f"\n━━━ {title} {'━' * (70 - len(title))}\n\n{text}", flush=True)


with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder)) as github:
    print("Starting `agentnote-app serve` against a fake GitHub on this machine…", flush=True)
    repository = github.add_repository()
    add_history(repository)
    with serving(github, Path(folder), **github.credentials()) as service:
        pull = open_sample_pull(repository)
        show("The description, as its author wrote it", pull.body)
        service.deliver("pull_request", pull.event("opened"))
        wait_for(lambda: pull.app_edits)
        show("The description, after the webhook", pull.body)
        review_sample(pull)
        service.deliver("pull_request_review_comment", pull.event("created"))
        (comment,) = wait_for(lambda: pull.app_comments)
        show("The follow-up comment, after a review of line 12", comment.body.partition("<details>")[0])
        push_above_the_comment(pull)
        service.deliver("pull_request", pull.event())
        wait_for(lambda: pull.head in comment.body)
        show("The same comment, after a push added 5 lines above", comment.body.partition("<details>")[0])
        client = {"AGENTNOTE_URL": service.url, "GH_TOKEN": github.token_for("author")}
        show("agentnote-app followup acme/shop#1", service.run("followup", "acme/shop#1", **client).stdout)
        show("agentnote-app status", service.run("status").stdout)
        show("The dashboard", f"{service.url}/auth/login?next=/r/acme/shop")
        if sys.stdin.isatty():
            with suppress(KeyboardInterrupt, EOFError):
                input("\nIt runs until you press Enter. ")
