"""The agent's commands and the MCP server, as real processes in a real checkout."""

import asyncio
import json
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from subprocess import run

import pytest
from mcp import Client, StdioServerParameters

from tests.fake_github.state import git
from tests.fake_model import FILE_NOTE
from tests.notes import PROMPT
from tests.processes import COMMAND, environment, serving, wait_for
from tests.reviewed import CODE, PATH, bodies, change, open_reviewed, places


@dataclass
class Agent:
    pull: object
    checkout: Path
    env: dict
    service: object

    def run(self, *arguments, **env):
        return run([COMMAND, *arguments], cwd=self.checkout, env=self.env | env, capture_output=True, text=True)

    def followup(self, *arguments):
        done = self.run("followup", "--json", *arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def agent(request, github, tmp_path):
    pull = open_reviewed(github.add_repository())
    pull.add_thread(PATH, 5)
    change(pull, "top\n" + CODE)
    checkout = pull.repository.clone(tmp_path / "checkout", github.url, "feature")
    with ExitStack() as stack:
        service = None
        if getattr(request, "param", "service") == "service":
            service = stack.enter_context(serving(github, tmp_path, **github.credentials()))
            service.deliver("pull_request", pull.event())
            wait_for(lambda: pull.app_edits)
        env = environment(github_url=github.url, url=service.url if service else "")
        yield Agent(pull, checkout, env | {"GH_TOKEN": github.token_for("author"), "GITHUB_TOKEN": ""}, service)


either_way = pytest.mark.parametrize("agent", ["service", "direct"], indirect=True)


@either_way
def test_pins_move_on_through_unpushed_commits_and_uncommitted_edits(agent):
    file = agent.checkout / PATH
    found = agent.followup()
    assert (places(found), found["threads"][0]["origin"]["prompts"]) == ([(PATH, "RIGHT", 6, 6)], [PROMPT])
    file.write_text("a\nb\n" + file.read_text())
    git(agent.checkout, "commit", "-qam", "Unpushed")
    file.write_bytes(file.read_bytes().replace(b"step_2 = 2\n", b"").replace(b"\n", b"\r\n"))
    file = file.rename(agent.checkout / "moved.py")
    before = git(agent.checkout, "status", "--porcelain")
    assert places(agent.followup("acme/shop#1")) == [("moved.py", "RIGHT", 7, 7)]
    assert git(agent.checkout, "status", "--porcelain") == before
    file.write_text(file.read_text().replace("= 5", "= five"))
    prompt = agent.run("followup", "1").stdout
    assert "outdated" in prompt and "step_5 = 5\n" in prompt and "step_5 = five" in prompt


@either_way
def test_reply_and_resolve_as_the_caller(agent):
    thread, receipt = agent.pull.threads[0], agent.followup()["threads"][0]["receipt"]
    assert "answered" in agent.run("reply", receipt, "Fixed").stdout
    assert "No new review feedback" in agent.run("followup").stdout
    assert bodies(agent.followup("--thread", thread.id))[0] == "Why?"
    assert agent.run("resolve", thread.id).returncode == 0
    assert (thread.resolved, thread.comments[1].author) == (True, ("User", "author"))


def test_waiting_ends_with_new_feedback_or_the_time_out(agent):
    def review():
        agent.pull.add_thread(PATH, 1, "One more")
        agent.service.deliver("pull_request_review_comment", agent.pull.event("created"))

    assert agent.run("ack", agent.followup()["threads"][0]["receipt"]).returncode == 0
    assert bodies(agent.followup("--wait", "1")) == []
    threading.Timer(1.5, review).start()
    assert bodies(agent.followup("--wait", "30")) == ["One more"]


@pytest.mark.parametrize("agent", ["direct"], indirect=True)
def test_the_token_goes_only_where_the_user_said(agent, github, tmp_path):
    requests = len(github.log)
    refused = agent.run("followup", AGENTNOTE_GITHUB_URL="http://localhost:9")
    assert "set AGENTNOTE_GITHUB_URL" in refused.stderr and len(github.log) == requests
    assert "https://" in agent.run("followup", AGENTNOTE_URL="http://agentnote.invalid").stderr
    assert bodies(agent.followup("https://elsewhere.invalid/acme/shop/pull/1")) == ["Why?"]
    gh = tmp_path / "bin/gh"
    gh.parent.mkdir()
    gh.write_text(f"#!/bin/sh\necho {agent.env['GH_TOKEN']}\n")
    gh.chmod(0o755)
    without = {"GH_TOKEN": "", "PATH": f"{gh.parent}:{agent.env['PATH']}"}
    assert "Why?" in agent.run("followup", **without).stdout
    gh.write_text("#!/bin/sh\nexit 1\n")
    assert "gh auth login" in agent.run("followup", **without).stderr


def test_notes_are_uploaded_from_a_file_as_people_save_it(agent, tmp_path):
    file = tmp_path / "notes.json"
    file.write_text(json.dumps({"files": {PATH: FILE_NOTE}}, indent=2), "utf-8-sig", newline="\r\n")
    assert FILE_NOTE["what"] in agent.run("explain", "--upload", file).stdout
    git(agent.checkout, "commit", "-qm", "Unpushed", "--allow-empty")
    assert "Push first" in agent.run("explain", "--upload", file).stderr
    file.write_text("{")
    assert "not valid JSON" in agent.run("explain", "--upload", file).stderr


def test_a_real_mcp_client_closes_the_loop(agent):
    async def talk():
        server = StdioServerParameters(command=COMMAND, args=["mcp", "--directory", str(agent.checkout)], env=agent.env)
        async with Client(server) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                return ("error: " if result.is_error else "") + result.content[0].text

            assert f"{PATH}:6" in await call("get_followup")
            assert PROMPT in await call("why", target=f"{PATH}:6")
            assert "supplied by author" in await call("upload_explanation", files={PATH: FILE_NOTE})
            assert FILE_NOTE["what"] in await call("get_explanation")
            assert PROMPT in await call("get_report") and "Changed areas:" in await call("get_reviewer_context")
            receipt = json.loads(await call("get_followup", format="json"))["threads"][0]["receipt"]
            assert "delivered" in await call("acknowledge", receipts=[receipt])
            assert "1 already delivered" in await call("get_followup", pull=1)
            assert "resolved" in await call("reply", receipt=receipt, body="Fixed", resolve=True)
            refused = await call("get_followup", pull="nonsense")
            assert refused.startswith("error:") and "is not a pull request" in refused

    asyncio.run(talk())
    assert agent.pull.threads[0].resolved
