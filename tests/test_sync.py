"""From a webhook to a report, and when nothing is written."""

import json
import shutil
import time

import pytest

from agentnote_core.git.command import Git
from tests.fake_github.reviews import Comment
from tests.fake_github.state import NOTES
from tests.notes import PROMPT, note, turn

API = r"/api/(?!.*(access_tokens|/app$))"


def test_a_pull_request_gets_its_report(either_world):
    pull = either_world.recorded_pull()
    either_world.sync(pull, "opened")
    assert pull.body.startswith("My words.\n\n<!-- agentnote-begin -->\n## 🧑💬🤖 Agent Note")
    assert pull.body.endswith("<!-- agentnote-end -->")
    assert f"- Prompt: `{PROMPT}`" in pull.body
    assert either_world.status(pull).status == "The report is in the description."
    assert either_world.report(pull).commits[0].record.interactions[0].prompt == PROMPT


def test_a_sync_takes_three_requests_to_write_and_one_not_to(world):
    pull = world.recorded_pull()
    world.sync(pull)
    assert world.github.count(API) == 3
    world.sync(pull)
    assert (world.github.count(API), pull.app_edits, world.github.count("access_tokens")) == (4, 1, 1)


def test_git_work_does_not_grow_with_the_commits(world, monkeypatch):
    runs, run = [], Git.run
    monkeypatch.setattr(Git, "run", lambda *args, **options: runs.append(args) or run(*args, **options))
    costs = []
    for branch, commits in (("warm-up", 1), ("small", 1), ("large", 30)):
        pull = world.recorded_pull(branch=branch)
        for index in range(commits):
            world.push(pull, f"Handle the {branch} case number {index}")
        runs.clear()
        world.github.log.clear()
        world.sync(pull, seconds=1)
        costs.append((len(runs), len(world.github.log)))
    assert "31 of 31 commits recorded" in pull.body
    assert costs[1] == costs[2]


def test_a_repository_without_notes_is_left_alone(world):
    world.repository.commit("feature", "By hand", {"a.py": "a"})
    pull = world.repository.open_pull("feature", "Mine.")
    world.sync(pull)
    assert pull.body == "Mine."
    assert "nothing was recorded" in world.status(pull).status
    assert world.report(pull).coverage == "0 of 1 commit recorded"


def test_our_section_goes_when_the_recorded_commits_do(world):
    pull = world.recorded_pull("Mine.\r\n")
    world.sync(pull)
    pull.branch = "rewritten"
    world.repository.commit("rewritten", "By hand", {"a.py": "a"})
    world.sync(pull)
    assert (pull.body, pull.app_edits) == ("Mine.\r\n", 2)


def test_retargeting_changes_the_commits(world):
    pull = world.recorded_pull()
    world.repository.git("branch", "stacked", "feature")
    world.push(pull)
    world.sync(pull)
    assert "2 of 2 commits" in pull.body
    pull.base_branch = "stacked"
    pull.follow()
    world.sync(pull, "edited")
    assert "1 of 1 commit" in pull.body
    assert PROMPT not in pull.body


def test_commits_taken_from_the_base_branch_are_not_the_pull_requests(world):
    pull = world.recorded_pull()
    stale = pull.base
    world.repository.commit("main", "Other work", {"b.py": "b"}, note(turn("Build something unrelated here", ["b.py"])))
    pull.branch = "rebased"
    world.push(pull)
    pull.base = stale
    world.sync(pull)
    assert "1 of 1 commit" in pull.body
    assert "unrelated" not in pull.body


def test_a_late_webhook_reports_the_present_head(world):
    pull = world.recorded_pull()
    old = pull.event()
    world.push(pull)
    world.deliver("pull_request", old)
    world.wait(1)
    assert "2 of 2 commits" in pull.body


def test_a_merged_pull_request_is_not_edited_and_keeps_its_result(world):
    pull = world.recorded_pull()
    world.repository.git("branch", "-f", "main", "feature")
    pull.state = "MERGED"
    world.sync(pull, "closed")
    assert pull.app_edits == 0
    assert world.report(pull).coverage == "1 of 1 commit recorded"


def test_a_damaged_note_costs_only_its_commit_and_is_named(world):
    pull = world.recorded_pull()
    sha = world.repository.commit("feature", "Second", {"b.py": "b"}, '{"v": 1, "files": [')
    world.sync(pull)
    assert f"`{sha[:7]}` (it is not valid JSON" in pull.body
    assert "1 of 2 commits recorded" in pull.body
    assert PROMPT in pull.body


def test_a_note_past_the_size_limit_is_named(world):
    pull = world.recorded_pull(record=json.dumps(note()) + " " * 2**22)
    world.sync(pull)
    assert "larger than 4 MiB" in pull.body


def test_a_changed_note_is_picked_up_by_the_next_sync(world):
    pull = world.recorded_pull()
    world.sync(pull)
    world.repository.add_note(pull.head, note(turn("Give up after five failed payments", ["src/pay.py"])))
    world.sync(pull, "edited")
    assert "after five failed" in pull.body
    assert PROMPT not in pull.body


@pytest.mark.parametrize("request_line", [r"\.git/", "graphql"])
def test_a_failed_read_keeps_the_good_report_and_is_retried(either_world, request_line):
    world, pull = either_world, either_world.recorded_pull()
    world.sync(pull)
    good = pull.body
    world.github.before(request_line, lambda: (502, b"<html>Bad gateway</html>"))
    world.sync(pull, seconds=1)
    assert pull.body == good
    assert "502" in world.status(pull).error
    assert world.report(pull).records
    world.wait(5)
    assert world.status(pull).error is None


@pytest.mark.parametrize(
    "answer",
    [
        (429, {"message": "Slow down"}, {"Retry-After": "90"}),
        (403, {"message": "Limit"}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": int(time.time()) + 1800}),
        (403, {"message": "You have exceeded a secondary rate limit"}),
        (200, {"data": None, "errors": [{"type": "RATE_LIMITED", "message": "Limit"}]}),
    ],
)
def test_a_rate_limit_holds_back_the_installation(world, answer):
    pull = world.recorded_pull()
    world.github.before("graphql", lambda: answer)
    world.sync(pull)
    world.sync(pull, seconds=50)
    assert world.github.count("graphql") == 1
    assert "rate limit" in world.status(pull).error
    world.wait(2000, step=100)
    assert PROMPT in pull.body


def test_a_redirected_write_is_not_taken_for_success(world):
    pull = world.recorded_pull()
    world.github.before("PATCH", lambda: (307, {"message": "Moved"}, {"Location": "/elsewhere"}))
    world.sync(pull, seconds=1)
    assert "307" in world.status(pull).error
    world.wait(5)
    assert PROMPT in pull.body


def test_a_revoked_token_is_replaced(world):
    pull = world.recorded_pull()
    world.sync(pull)
    world.github.tokens.clear()
    world.push(pull)
    world.sync(pull, seconds=5)
    assert "2 of 2 commits" in pull.body


@pytest.mark.parametrize("name_is_reused", [False, True])
def test_a_renamed_repository_is_followed_by_its_id(world, name_is_reused):
    pull = world.recorded_pull()
    event = pull.event()
    world.github.rename(world.repository, "acme/store")
    if name_is_reused:
        other = world.github.add_repository("acme/shop")
        other.commit("feature", "Other", {"a.py": "a"})
        other.open_pull("feature", "Another pull request.")
    world.deliver("pull_request", event)
    world.wait(2)
    assert pull.body.startswith("My words.")
    assert "/acme/store/commit/" in pull.body


@pytest.mark.parametrize("damage", ["objects/pack/*.pack", "HEAD", "config", None])
def test_a_damaged_or_deleted_mirror_is_rebuilt(world, damage):
    pull = world.recorded_pull()
    world.sync(pull)
    mirrors = world.settings.data_dir / "mirrors"
    for path in mirrors.glob(f"*/*.git/{damage}") if damage else []:
        path.chmod(0o600)
        path.write_bytes(b"junk [")
    if damage is None:
        shutil.rmtree(mirrors)
    world.push(pull)
    world.sync(pull)
    assert "2 of 2 commits recorded" in pull.body


def test_no_secret_is_stored_or_written(world):
    secret = "hunter" + "2hunter2"
    prompt = f"Use postgres://app:{secret}@db.internal/x from /Users/jdoe/shop and return Promise<User>"
    pull = world.recorded_pull(record=note(turn(prompt, ["src/pay.py"])))
    world.sync(pull)
    stored = b"".join(path.read_bytes() for path in world.settings.data_dir.glob("agentnote.db*")) + pull.body.encode()
    assert b"Promise<User>" in stored
    assert secret.encode() not in stored
    assert b"jdoe" not in stored
    on_disk = b"".join(path.read_bytes() for path in world.settings.data_dir.rglob("*") if path.is_file())
    assert next(iter(world.github.tokens))[:40].encode() not in on_disk


def test_comment_mode_keeps_one_comment_and_never_writes_the_body(world):
    world.configure("\ufeffPR_Output: Comment\r\n", ".github/AgentNote.yaml")
    pull = world.recorded_pull()
    pull.comments += [
        Comment("<!-- agentnote-pr-report -->\nNot ours.", ("User", "agentnote-test")) for _ in range(120)
    ]
    world.sync(pull)
    world.push(pull)
    world.sync(pull)
    world.sync(pull)
    assert (pull.app_edits, len(pull.comments), len(world.github.write_times[1])) == (0, 121, 2)
    assert pull.comments[-1].body.startswith("<!-- agentnote-pr-report -->")
    assert "2 of 2 commits" in pull.comments[-1].body


def test_a_push_that_changes_the_settings_applies_to_open_pull_requests(world):
    pull = world.recorded_pull()
    world.sync(pull)
    world.configure("pr_output: none")
    commits = [{"added": [".github/agentnote.yml"]}]
    world.deliver("push", {"ref": "refs/heads/main", "repository": world.repository.as_json(), "commits": commits})
    world.wait(2)
    assert (pull.body, pull.comments) == ("My words.", [])


def test_settings_in_the_pull_request_itself_are_ignored(world):
    pull = world.recorded_pull()
    world.repository.commit("feature", "Hide", {".github/agentnote.yml": "pr_output: none"})
    world.sync(pull)
    assert PROMPT in pull.body


@pytest.mark.parametrize(
    "text", ["pr_ouput: none", "pr_output: [", "prompt_detail: none", "pr_output".encode("utf-16")]
)
def test_a_mistake_in_the_settings_is_reported_and_publishes_no_prompt(world, text):
    world.configure(text)
    pull = world.recorded_pull()
    world.sync(pull)
    assert "has a mistake" in pull.body
    assert PROMPT not in pull.body
    assert "Mistake in .github/agentnote.yml" in world.status(pull).status


def test_notes_are_found_at_any_depth(world):
    pull = world.recorded_pull()
    sha = pull.head
    world.repository.commit(
        "deep", "Notes", {f"{sha[:2]}/{sha[2:4]}/{sha[4:6]}/{sha[6:]}": json.dumps(note())}, start="x"
    )
    world.repository.git("update-ref", NOTES, "deep")
    world.sync(pull)
    assert PROMPT in pull.body


def test_the_result_outlasts_a_base_that_has_taken_in_the_commits(world):
    pull = world.recorded_pull()
    world.sync(pull)
    pull.state, pull.base = "MERGED", pull.head
    pull.edit("<!-- agentnote-skip -->")
    world.sync(pull, "closed")
    assert [record.interactions for record in world.report(pull).records] == [()]


def test_too_many_commits_are_refused_once_with_the_reason(world, monkeypatch):
    monkeypatch.setattr("agentnote_core.git.history.MAX_COMMITS", 1)
    pull = world.recorded_pull()
    world.push(pull)
    world.sync(pull, seconds=20)
    assert "more than 1 commits" in world.status(pull).error
    assert (pull.app_edits, world.github.count("graphql")) == (0, 1)


def test_a_mirrors_packs_are_merged_and_it_goes_on_working(world, monkeypatch):
    monkeypatch.setattr("agentnote_core.git.cache._MAX_PACKS", 3)
    pull = world.recorded_pull()
    for number in range(7):
        world.push(pull, f"Handle the case number {number}")
        world.sync(pull, seconds=1)
        assert world.status(pull).error is None
    assert "8 of 8 commits" in pull.body
    for store in world.settings.data_dir.glob("mirrors/*/*.git"):
        assert len(list(store.glob("objects/pack/*.pack"))) <= 3


def test_the_files_and_commits_past_githubs_first_page_are_sized(world):
    pull = world.recorded_pull()
    files = {f"gen/f{number:03}.py": "line\n" * (number + 1) for number in range(150)}
    world.repository.commit("feature", "Many", files, note(turn("Write all of the handlers", files)))
    world.sync(pull)
    assert "`gen/f149.py` (150 lines)" in pull.body
