"""Threads follow their lines across pushes, through the webhook, real git and the API."""

import pytest

from agentnote_core.git.command import Git
from tests.notes import PROMPT, TRAILER, note, turn
from tests.reviewed import CODE, PATH, change, numbered, open_reviewed, places

TWINS = "def first():\n    load()\n    return None\n\ndef second():\n    save()\n    return None\n"


def after(world, pull):
    world.sync(pull)
    return world.followup(pull)


def rewrite(pull, files):
    pull.repository.reset(pull.branch)
    return change(pull, files)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("a\nb\n" + CODE, (PATH, 5, 7)),
        (CODE.replace("step_1 = 1\n", ""), (PATH, 2, 4)),
        (CODE.replace("= 2\n", "= 0\n").replace("= 6\n", "= 0\n"), (PATH, 3, 5)),
        ({PATH: None, "src/new.py": CODE}, ("src/new.py", 3, 5)),
        ({PATH: None, "src/新 しい.py": "a\n" + CODE}, ("src/新 しい.py", 4, 6)),
        ({PATH: None, "src/copy.py": CODE + "more\n", "src/new.py": CODE}, ("src/new.py", 3, 5)),
    ],
)
@pytest.mark.parametrize("push", [change, rewrite])
def test_a_range_follows_shifts_renames_and_force_pushes(world, push, files, expected):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 5, start=3)
    push(pull, files)
    found = after(world, pull)
    assert places(found) == [(expected[0], "RIGHT", *expected[1:])]
    assert found["threads"][0]["code"] == "step_3 = 3\nstep_4 = 4\nstep_5 = 5\n"
    assert found["threads"][0]["commit"] == found["head_sha"] == pull.head


def test_changed_code_is_listed_apart_with_then_now_and_the_commit_until_it_is_reverted(either_world):
    pull = open_reviewed(either_world.repository)
    pull.add_thread(PATH, 4)
    pull.add_thread(PATH, 5, start=3)
    change(pull, "top\n" + CODE)
    changer = change(pull, "top\n" + CODE.replace("= 4", "= four"), "Spell it out")
    change(pull, "top\n" + CODE.replace("= 4", "= four") + "end\n")
    found = after(either_world, pull)
    line, lines = found["outdated"]
    assert (found["threads"], line["line"], line["reason"]) == ([], None, "changed")
    assert (line["original"]["code"], line["now"]["code"]) == ("step_4 = 4\n", "step_4 = four\n")
    assert line["changed_by"] == {"sha": changer, "subject": "Spell it out"}
    assert (lines["now"]["start_line"], lines["now"]["line"]) == (4, 6)
    change(pull, CODE)
    assert places(after(either_world, pull)) == [(PATH, "RIGHT", 4, 4), (PATH, "RIGHT", 3, 5)]


def test_a_range_that_lost_an_end_points_at_its_anchor_line_without_a_pin(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 5, start=3)
    change(pull, CODE.replace("step_3 = 3\n", ""))
    (thread,) = after(world, pull)["outdated"]
    assert (thread["line"], thread["now"]["code"]) == (None, "step_5 = 5\n")


def test_a_deleted_file_keeps_its_threads_and_two_on_one_line_stay_two(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 2, "One")
    pull.add_thread(PATH, 2, "Two")
    assert len(after(world, pull)["threads"]) == 2
    deleter = change(pull, {PATH: None, "other.txt": "unrelated\n"})
    found = after(world, pull)["outdated"]
    assert [(t["reason"], t["changed_by"]["sha"]) for t in found] == [("deleted", deleter)] * 2


def test_a_comment_on_a_deleted_function_does_not_land_on_its_twin(world):
    pull = open_reviewed(world.repository, TWINS)
    pull.add_thread(PATH, 7)
    change(pull, TWINS.partition("\ndef second")[0])
    found = after(world, pull)
    assert (found["threads"], found["outdated"][0]["original"]["line"]) == ([], 7)


def test_a_moved_block_is_marked_inferred(world):
    pull = open_reviewed(world.repository, TWINS + CODE)
    pull.add_thread(PATH, 6)
    change(pull, CODE + TWINS)
    (thread,) = after(world, pull)["threads"]
    assert (thread["line"], thread["inferred"]) == (18, True)


def test_an_old_side_thread_quotes_the_removed_code_and_follows_the_base(world):
    without = CODE.replace("step_2 = 2\n", "")
    pull = open_reviewed(world.repository, without, base=CODE)
    pull.add_thread(PATH, 2, side="LEFT")
    change(pull, numbered(10, "new") + without)
    found = after(world, pull)
    assert (places(found), found["threads"][0]["code"]) == ([(PATH, "LEFT", 2, 2)], "step_2 = 2\n")
    world.repository.commit("main", "Shift", {PATH: "top\n" + CODE})
    pull.follow()
    assert places(after(world, pull)) == [(PATH, "LEFT", 2, 2)]  # The diff still starts from the merge base.
    rewrite(pull, "top\n" + without)
    assert places(after(world, pull)) == [(PATH, "LEFT", 3, 3)]
    change(pull, "top\n" + CODE + "end\n")
    assert after(world, pull)["outdated"][0]["reason"] == "restored"
    world.repository.commit("main", "Drop", {PATH: without})
    rewrite(pull, without + "end\n")
    assert after(world, pull)["outdated"][0]["reason"] == "changed"


def test_a_range_across_both_sides_maps_each_end_on_its_own(world):
    edited = CODE.replace("= 2\n", "= two\n")
    pull = open_reviewed(world.repository, edited, base=CODE)
    pull.add_thread(PATH, 2, start=2, start_side="LEFT")
    change(pull, "top\n" + edited)
    (thread,) = after(world, pull)["threads"]
    assert (thread["start_side"], thread["start_line"], thread["side"], thread["line"]) == ("LEFT", 2, "RIGHT", 3)


def test_an_added_line_that_lands_in_the_base_is_current_only_near_a_change(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 2)
    pull.add_thread(PATH, 11)
    world.repository.commit("main", "Land", {PATH: CODE})
    rewrite(pull, CODE + "end\n")
    found = after(world, pull)
    assert (places(found), found["outdated"][0]["reason"]) == ([(PATH, "RIGHT", 11, 11)], "in_base")


def test_a_context_line_that_becomes_added_stays_current(world):
    pull = open_reviewed(world.repository, CODE + "end\n", base=CODE)
    pull.add_thread(PATH, 12)
    world.repository.commit("main", "Drop", {PATH: numbered(11)})
    rewrite(pull, CODE + "end\n")
    assert places(after(world, pull)) == [(PATH, "RIGHT", 12, 12)]


def test_a_thread_on_a_whole_file_is_current_with_no_line(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, None)
    change(pull, {PATH: None, "src/new.py": CODE + "end\n"})
    assert places(after(world, pull)) == [("src/new.py", "RIGHT", None, None)]


@pytest.mark.parametrize("commit", [None, "1" * 40])
def test_without_its_original_commit_a_thread_quotes_its_hunk_and_gets_no_line(world, commit):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 3).commit = commit
    pull.add_thread(PATH, 4)
    rewrite(pull, CODE)
    found = after(world, pull)
    assert places(found) == [(PATH, "RIGHT", 4, 4)]
    assert [(t["reason"], t["original"]["code"]) for t in found["outdated"]] == [("unavailable", "step_3 = 3\n")]


def test_a_line_that_is_not_what_the_reviewer_saw_is_not_passed_on(world):
    pull = open_reviewed(world.repository)
    thread = pull.add_thread(PATH, 3)
    thread.commit = change(pull, "top\n" + CODE)
    assert after(world, pull)["outdated"][0]["reason"] == "unavailable"


def test_a_push_during_the_read_leaves_every_line_with_its_own_commit(world):
    pull = open_reviewed(world.repository)
    pull.add_thread(PATH, 3)
    world.github.before("POST /api/graphql", lambda: change(pull, "top\n" + CODE))
    (thread,) = after(world, pull)["threads"]
    assert (thread["commit"], thread["line"]) == (pull.head, 4)


def test_a_thread_carries_the_prompt_behind_its_lines_and_the_commit_that_responds(world):
    pull = open_reviewed(world.repository)
    first = pull.head
    vague = change(pull, CODE + "extra\n", f"More{TRAILER}", note(turn("Tidy the payment module up"), files=[PATH]))
    thread = pull.add_thread(PATH, 3, "```suggestion\nstep_3 = 30\n```")
    pull.add_thread(PATH, 13)
    link = f"{world.github.url}/acme/shop/pull/1#discussion_r{thread.comments[0].id}"
    answer = change(pull, {"src/log.py": "log\n"}, f"Respond{TRAILER}", note(turn(link, ["src/log.py"])))
    on_first, on_second = after(world, pull)["threads"]
    assert on_first["origin"] == {
        "commit": {"sha": first, "subject": "Retry payments"},
        "path": PATH,
        "line": 3,
        "evidence": "file",
        "prompts": [PROMPT],
    }
    assert (on_second["origin"]["commit"]["sha"], on_second["origin"]["evidence"]) == (vague, "commit")
    assert ([commit["sha"] for commit in on_first["responses"]], on_second["responses"]) == ([answer], [])
    assert on_first["comments"][0]["suggestion"] == "step_3 = 30\n"


def test_git_works_per_commit_and_not_per_thread(world, monkeypatch):
    commands, run, counts = [], Git.run, []
    monkeypatch.setattr(
        Git, "run", lambda git, *more, **options: commands.append(more[0]) or run(git, *more, **options)
    )
    for name, threads in (("few", 2), ("many", 60)):
        pull = open_reviewed(world.github.add_repository(f"acme/{name}"), numbered(60))
        for line in range(1, threads + 1):
            pull.add_thread(PATH, line)
        change(pull, "top\n" + numbered(60))
        commands.clear()
        world.sync(pull, seconds=1)
        counts.append(len(commands))
        assert len(world.followup(pull)["threads"]) == threads
    assert counts[0] == counts[1]
