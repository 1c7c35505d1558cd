"""Run the real service against the fake GitHub, and print a description before and after."""

import tempfile
from pathlib import Path

from demo.sample import open_sample_pull
from tests.fake_github import FakeGitHub
from tests.processes import serving, wait_for


def show(title, text):
    print(f"\n━━━ {title} {'━' * (70 - len(title))}\n\n{text}", flush=True)


with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder)) as github:
    print("Starting `agentnote-app serve` against a fake GitHub on this machine…", flush=True)
    with serving(github, Path(folder), **github.credentials()) as service:
        pull = open_sample_pull(github.add_repository())
        show("The description, as its author wrote it", pull.body)
        service.deliver("pull_request", pull.event("opened"))
        wait_for(lambda: pull.app_edits)
        show("The description, after the webhook", pull.body)
        show("agentnote-app status", service.run("status").stdout)
