"""The commands, and the settings that they read."""

import json

import pytest
from click.testing import CliRunner

from agentnote_core.github.transport import api_address
from agentnote_service.cli import main
from demo.sample import open_sample_pull
from tests.fake_github.state import NOTES, git


@pytest.fixture
def run(world):
    def invoke(*arguments, **settings):
        settings = world.github.credentials() | {"github_url": world.github.url} | settings
        env = {f"AGENTNOTE_{name.upper()}": value for name, value in settings.items()}
        return CliRunner().invoke(main, arguments, env=env | {"AGENTNOTE_DATA_DIR": str(world.settings.data_dir)})

    return invoke


@pytest.fixture
def pull(world, tmp_path, monkeypatch):
    """The sample pull request, checked out in the working directory."""
    pull, clone = open_sample_pull(world.repository), tmp_path / "clone"
    git(tmp_path, "clone", "-q", world.repository.path, clone)
    git(clone, "fetch", "-q", "origin", f"{NOTES}:{NOTES}")
    git(clone, "checkout", "-q", "retries")
    git(clone, "remote", "set-url", "origin", "https://me:hunter2@github.example.com/acme/shop.git")
    monkeypatch.chdir(clone / "shop")
    return pull


def test_report_prints_what_the_app_writes(world, pull, run):
    printed = run("report").stdout
    assert world.github.log == []
    world.sync(pull)
    assert len(printed) > 2000
    assert printed.replace("https://github.example.com", world.github.url) in pull.body


def test_report_prints_agent_notes_json(pull, run):
    report = json.loads(run("report", "main", "--head", "HEAD~0", "--json").stdout)
    totals = ["total_commits", "tracked_commits", "total_prompts", "total_files", "overall_ai_ratio", "overall_method"]
    assert [report[key] for key in totals] == [4, 3, 4, 7, 98, "line"]
    assert [commit["ai_ratio"] for commit in report["commits"]] == [100, 100, 67, None]


def test_report_names_a_revision_that_is_not_there(pull, run):
    result = run("report", "--", "--output=x")
    assert (result.exit_code, "'--output=x' is not a branch" in result.stderr) == (1, True)


def test_status_says_what_failed_and_when_it_is_tried_again(world, run):
    world.github.permissions["pull_requests"] = "read"
    world.sync(world.recorded_pull(), seconds=1)
    assert "403: Resource not accessible by integration. Next try" in run("status").stdout
    assert "lacks pull_requests: write" in run("doctor").stdout


def test_doctor_says_what_to_do_about_wrong_credentials(run):
    assert "belong together" in run("doctor", app_id="1").stdout
    assert "not an RSA key" in run("doctor", private_key="secret").stdout
    assert run("doctor", app_id="1").exit_code == 1


def test_a_key_works_as_people_save_it(world, run, tmp_path):
    key, path = world.github.private_key, tmp_path / "key.pem"
    path.write_bytes(key.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run("doctor", private_key="", private_key_file=str(path)).exit_code == 0
    assert run("doctor", private_key=key.replace("\n", "\\n")).exit_code == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("github_url", "http://hunter2.example.com"),
        ("database_url", "hunter2"),
        ("redis_url", "hunter2"),
        ("app_id", ""),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_shown(run, name, value):
    result = run("migrate", **{name: value})
    assert (result.exit_code, f"AGENTNOTE_{name.upper()}" in result.stderr) == (1, True)
    assert "hunter2" not in result.stderr


def test_each_kind_of_github_has_its_api_address():
    assert api_address("https://github.com") == "https://api.github.com"
    assert api_address("https://acme.ghe.com") == "https://api.acme.ghe.com"
    assert api_address("https://git.example.com:8443") == "https://git.example.com:8443/api/v3"
