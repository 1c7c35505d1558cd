"""The service in this process, on a clock that the test moves."""

import time

import requests
from click.testing import CliRunner

from agentnote_core.git.command import Git
from agentnote_core.settings import Settings
from agentnote_core.store import commits, pulls, status
from agentnote_core.store.scheduling import Lane
from agentnote_core.store.work import Job, Kind
from agentnote_service.app import create_app
from agentnote_service.cli import main
from agentnote_workers.runner import run_next
from agentnote_workers.runtime import Runtime
from tests.notes import TRAILER, note, turn
from tests.processes import environment


class World:
    def __init__(self, github, directory, **settings):
        self.github, self.now = github, time.time()
        github.clock = lambda: self.now
        directory.mkdir(exist_ok=True)
        self.settings = Settings(github_url=github.url, data_dir=directory, **github.credentials() | settings)
        self.runtime = Runtime(self.settings, github.clock)
        self.runtime.database.migrate()
        self.client = create_app(self.runtime, lambda: None).test_client()
        self.repository = github.add_repository()

    def recorded_pull(self, body="My words.", record=None, branch="feature"):
        self.repository.commit(branch, f"Retry payments{TRAILER}", {"src/pay.py": branch}, record or note())
        return self.repository.open_pull(branch, body)

    def push(self, pull, prompt="Log every retry with its reason", recorded=True):
        record = note(turn(prompt, ["src/log.py"])) if recorded else None
        return self.repository.commit(pull.branch, f"Log retries{TRAILER}", {"src/log.py": prompt}, record)

    def configure(self, text, path=".github/agentnote.yml"):
        self.repository.commit("main", "Configure", {path: text})

    def deliver(self, event, payload):
        body, headers = self.github.delivery(event, payload)
        return self.client.post("/webhook", data=body, headers=headers)

    def sync(self, pull, action="synchronize", seconds=3):
        assert self.deliver("pull_request", pull.event(action)).status_code == 202
        self.wait(seconds)

    def step(self):
        assert run_next(self.runtime)

    def step_model(self):
        return run_next(self.runtime, Lane(is_models=True))

    def wait(self, seconds, step=1):
        """Let time pass, running each job as it comes due."""
        for _ in range(max(1, int(seconds // step))):
            for _ in range(1000):
                if not (run_next(self.runtime) or (self.settings.model and self.step_model())):
                    break
            else:
                raise AssertionError("jobs keep coming due")
            self.now += step

    def review(self, pull, seconds=6):
        """Announce review activity, and let the follow-up comment settle."""
        assert self.deliver("pull_request_review_comment", pull.event("created")).status_code == 202
        self.wait(seconds)

    def api(self, pull, path="", json=None, login="author", token=None, verb=None, **query):
        """Call the API as a user; with no login, anonymously."""
        token = token or (login and self.github.token_for(login))
        address = f"/api/repos/{pull.repository.full_name}/pulls/{pull.number}{path}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.client.open(
            address, method=verb or ("POST" if json else "GET"), json=json, headers=headers, query_string=query
        )

    def followup(self, pull, **options):
        answer = self.api(pull, "/followup", **options)
        assert answer.status_code == 200, answer.text
        return answer.json

    def sign_in(self, login="author", back="/"):
        self.github.browser_user = login
        there = self.client.get("/auth/login", query_string={"next": back}).location
        return self.client.get(requests.get(there, allow_redirects=False).headers["Location"])

    def page(self, path, login="author"):
        headers = {"Authorization": f"Bearer {self.github.token_for(login)}"} if login else {}
        return self.client.get(f"/r/acme/shop{path}", headers=headers)

    def post(self, path, form, login="author"):
        headers = {"Authorization": f"Bearer {self.github.token_for(login)}"}
        return self.client.post(f"/r/acme/shop{path}", data=form, headers=headers)

    def run(self, *arguments):
        """Run an operator's command on this world's database."""
        settings = self.github.credentials() | {"github_url": self.github.url, "data_dir": self.settings.data_dir}
        env = environment(**settings, database_url=self.settings.database)
        return CliRunner().invoke(main, arguments, env=env)

    def status(self, pull):
        with self.runtime.database.begin() as connection:
            return status.pull_statuses(connection, pull.repository.full_name, pull.number)[0]

    def fetched(self, store):
        """Return every object in one of the mirror's repositories."""
        (path,) = self.settings.data_dir.glob(f"mirrors/*/{store}")
        return Git(path).run("cat-file", "--batch", "--batch-all-objects")

    def commits(self, pull):
        """Return all that is remembered of a pull request's commits, by id."""
        with self.runtime.database.begin() as connection:
            return commits.load_commits(connection, Job(Kind.SYNC, pull.repository.id, pull.number))

    def report(self, pull):
        with self.runtime.database.begin() as connection:
            return pulls.load_report(connection, Job(Kind.SYNC, pull.repository.id, pull.number))
