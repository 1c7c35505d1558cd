"""From a line to its prompts: in a checkout, and through the service across merges."""

import json
import shutil
from subprocess import run

import pytest
from click.testing import CliRunner

from agentnote_service.cli import main
from tests.desk import FIRST, SQUASH, THIRD, begin, merge, rebase, told
from tests.notes import PROMPT, TRAILER, note, turn
from tests.processes import COMMAND, environment, serving
from tests.reviewed import CODE, PATH, open_reviewed


@pytest.fixture
def checkout(world, tmp_path, monkeypatch):
    open_reviewed(world.repository)
    world.repository.git("branch", "team/work", "feature")
    clone = world.repository.clone(tmp_path / "clone", world.github.url, "feature")
    monkeypatch.chdir(clone / "src")
    return clone


def why(target, *options):
    return CliRunner().invoke(main, ["why", target, *options])


@pytest.mark.parametrize(
    ("target", "lines"),
    [
        ("pay.py:2", (2, 2)),
        (f"{PATH}:2-4", (2, 4)),
        (f"../{PATH}:2:7", (2, 2)),
        (f"{PATH}#L2-L4", (2, 4)),
        (f"@{PATH}:2", (2, 2)),
        (f"TOP/{PATH}:4-2", (2, 4)),
        (f"https://github.com/acme/shop/blob/team/work/{PATH}?plain=1#L2C1-L4C3", (2, 4)),
    ],
)
def test_each_form_of_target(checkout, target, lines):
    (part,) = json.loads(why(target.replace("TOP", str(checkout)), "--json").stdout)["parts"]
    assert (part["start_line"], part["line"], part["evidence"], part["exchanges"][0]["prompt"]) == (
        *lines,
        "file",
        PROMPT,
    )


def test_edits_here_shift_the_lines_and_are_named_as_uncommitted(checkout):
    (checkout / PATH).write_text("new\n" + CODE)
    (checkout / "src/fresh.py").write_text("x\n")
    printed = why("pay.py:1-2").stdout
    assert all(part in printed for part in ("Not committed", "step_1 = 1", "Evidence: file", PROMPT))
    assert "Not committed" in why("fresh.py:1").stdout


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("pay.py", "names no line"),
        ("pay.py:99", "12 lines"),
        ("https://github.com/other/project/blob/main/README.md#L1", "checkout of the repository"),
        ("pay.py:0", "12 lines"),
        ("../../x:1", "not a file"),
    ],
)
def test_a_bad_target_names_its_cause(checkout, target, cause):
    assert cause in why(target).stderr


def ask(world, login="author", **query):
    headers = {"Authorization": f"Bearer {world.github.token_for(login)}"}
    answer = world.client.get("/api/repos/acme/shop/why", query_string=query, headers=headers)
    assert answer.status_code == 200, answer.text
    return answer.json


@pytest.mark.parametrize("commands", [SQUASH, [["cherry-pick", "main..feature"]], [["merge", "--no-ff", "feature"]]])
def test_the_service_sees_through_a_rebase_a_merge_and_a_rename(world, tmp_path, commands):
    desk = begin(world, tmp_path)
    rebase(desk)
    told(world, desk)
    desk.on_main("Newer", {"z.py": "z\n"})
    merge(world, desk, *commands)
    world.sync(desk.pull, "closed")
    desk.git("mv", "a.py", "moved.py")
    desk.commit("Move", {"moved.py": "one more\n" + (desk.directory / "moved.py").read_text()})
    desk.push()
    shutil.rmtree(world.settings.data_dir / "mirrors")
    parts = ask(world, path="moved.py", line="12-22")["parts"]
    assert [[exchange["prompt"] for exchange in part["exchanges"]] for part in parts] == [[FIRST], [], [THIRD]]
    assert [(part["pull"], part["evidence"]) for part in parts] == [(1, "file"), (None, None), (1, "file")]


def test_a_skipped_pull_request_that_we_never_saw_keeps_its_prompts_hidden(world):
    world.sync(world.recorded_pull(branch="other"))
    pull = open_reviewed(world.repository, body="<!-- agentnote-skip -->")
    pull.state = "MERGED"
    world.repository.git("update-ref", "refs/heads/main", pull.head)
    for _ in range(2):
        assert PROMPT not in json.dumps(ask(world, path=PATH, line=1)) + world.page(f"/commit/{pull.head}").text
        world.wait(2)


def test_an_unmerged_forks_word_does_not_count_outside_its_pull_request(world):
    world.repository.private = False
    sha = world.repository.commit("other", f"Unrecorded{TRAILER}", {PATH: CODE})
    world.sync(world.repository.open_pull("other"))
    fork = world.github.add_fork(world.repository, "contributor/shop")
    fork.add_note(sha, note(turn("A forged prompt for it", [PATH])))
    world.sync(world.repository.open_pull("other", fork=fork))
    assert "forged" not in json.dumps(ask(world, path=PATH, line=1, ref=sha)) + world.page(f"/commit/{sha}").text
    assert ask(world, path=PATH, line=1, ref=sha, pull=2)["parts"][0]["contributors_claim"]


def test_the_command_asks_the_service_about_a_squash_from_before_its_time(world, tmp_path):
    desk = begin(world, tmp_path, seen=False)
    merge(world, desk, *SQUASH)
    desk.git("remote", "set-url", "origin", f"{world.github.url}/acme/shop.git")
    (desk.directory / "a.py").write_text("mine\n" + (desk.directory / "a.py").read_text())
    (tmp_path / "service").mkdir()
    with serving(world.github, tmp_path / "service", **world.github.credentials()) as service:
        service.deliver("repository", desk.pull.event("edited"))
        env = environment(url=service.url) | {"GH_TOKEN": world.github.token_for("reader")}
        printed = run([COMMAND, "why", "a.py:21"], cwd=desk.directory, env=env, capture_output=True, text=True).stdout
    assert all(part in printed for part in ("a.py:21", THIRD, "pull request #1, merged as")) and FIRST not in printed
