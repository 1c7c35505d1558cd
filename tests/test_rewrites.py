"""Records outlast rebases, squashes and merges, and never reach an unrelated commit."""

import shutil

import pytest

from tests.desk import BOTH, CODE, FIRST, SECOND, SQUASH, TEN, THIRD, begin, merge, prompts_of, rebase, told
from tests.fake_github.state import NOTES
from tests.notes import TRAILER, note, turn


def lose_everything_old(world, desk):
    desk.push()
    shutil.rmtree(world.settings.data_dir / "mirrors")
    world.repository.git("update-ref", "-d", NOTES)
    world.repository.add_note(world.repository.tip("main"), note())
    world.repository.git("gc", "-q", "--prune=now")
    assert world.repository.git("cat-file", "-e", desk.shas[0], check=False) is None


@pytest.mark.parametrize("base", ["top\n" + CODE, CODE.replace("= 12\n", "= twelve\n")], ids=["shift", "context"])
def test_a_rebase_keeps_the_records_with_no_mirror_no_old_commit_and_no_old_note(either_world, tmp_path, base):
    desk = begin(either_world, tmp_path, trailer="")
    rebase(desk, base)
    lose_everything_old(either_world, desk)
    assert told(either_world, desk) == [[FIRST], [SECOND], [THIRD]]
    assert f"from `{desk.shas[0][:7]}` (same patch)" in desk.pull.body and "3 of 3" in desk.pull.body


def test_the_timeline_names_heads_that_we_never_saw(world, tmp_path):
    desk = begin(world, tmp_path, seen=False)
    rebase(desk)
    desk.push()
    rebase(desk, "more\ntop\n" + CODE)
    assert told(world, desk) == [[FIRST], [SECOND], [THIRD]]
    assert [commit.carried.sources for commit in world.report(desk.pull).commits] == [(sha,) for sha in desk.shas]


def test_a_record_passes_through_an_amend_and_then_a_reword(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.write({"a.py": BOTH + "more\n"})
    desk.git("commit", "-q", "--amend", "--no-edit")
    assert told(world, desk)[2] == [THIRD]
    desk.git("commit", "-q", "--amend", "--reset-author", "-m", "Other words")
    assert told(world, desk)[2] == [THIRD]
    desk.commit("By hand", {"c.py": "c\n"})
    assert told(world, desk)[2:] == [[THIRD], None]
    carried = world.report(desk.pull).commits[2].carried
    assert (carried.sources, carried.by) == ((desk.shas[2],), "session")


@pytest.mark.parametrize("options", [["-m", f"Other words{TRAILER}"], ["--no-edit", "--reset-author"]])
def test_a_changed_patch_needs_the_same_subject_and_date_too(world, tmp_path, options):
    desk = begin(world, tmp_path)
    desk.write({"a.py": BOTH.replace("step_20", "  step_20")})
    desk.git("commit", "-q", "--amend", *options)
    assert told(world, desk) == [[FIRST], [SECOND], None]


def test_a_commit_split_in_two_under_one_name_is_in_doubt(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.git("reset", "-q", "--hard", "HEAD~")
    for path in ("x.py", "y.py"):
        desk.write({path: path})
        desk.git("commit", "-qC", desk.shas[2])
    assert told(world, desk) == [[FIRST], [SECOND], None, None]


def test_a_change_that_a_person_reverts_and_makes_again_gets_nothing(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.commit("Undo", {"a.py": TEN})
    desk.commit("Redo", {"a.py": BOTH})
    rebase(desk)
    assert told(world, desk) == [[FIRST], [SECOND], [THIRD], None, None]


def test_update_branch_by_merge_changes_nothing(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.on_main("Move on", {"z.py": "z\n"})
    desk.git("merge", "-q", "--no-edit", "main")
    assert told(world, desk) == [[FIRST], [SECOND], [THIRD], None]
    assert "carried" not in desk.pull.body


def test_commits_squashed_onto_a_newer_base_get_the_joined_record(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.commit("By hand", {"c.py": "c\n"})
    told(world, desk)
    rebase(desk)
    desk.git("reset", "-q", "--soft", "main")
    desk.git("commit", "-qC", desk.shas[0])
    lose_everything_old(world, desk)
    assert told(world, desk) == [[FIRST, SECOND, THIRD]]
    assert "(squashed, with 1 unrecorded commit)" in desk.pull.body


def test_a_fix_up_moved_past_another_commit_joins_its_own(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.commit("fixup! Helper", {"b.py": "retry(3)\n"}, "Retry three times at most")
    told(world, desk)
    desk.git("rebase", "-qi", "--autosquash", "main")
    assert told(world, desk) == [[FIRST], [SECOND, "Retry three times at most"], [THIRD]]


def test_a_note_that_arrives_after_its_commit_was_replaced_is_carried(world, tmp_path):
    desk = begin(world, tmp_path)
    late = desk.commit(f"Late{TRAILER}", {"c.py": "c\n"})
    told(world, desk)
    rebase(desk)
    assert told(world, desk)[3] is None
    world.repository.add_note(late, note(turn("Sent after the rebase")))
    world.wait(10)
    assert "4 of 4" in desk.pull.body


def test_the_rewritten_commits_own_note_wins_and_skipping_forgets_the_old_prompts(world, tmp_path):
    desk = begin(world, tmp_path)
    rebase(desk)
    desk.push()
    world.repository.add_note(desk.pull.head, note(turn("Its own prompt")))
    assert told(world, desk) == [[FIRST], [SECOND], ["Its own prompt"]]
    desk.pull.edit("<!-- agentnote-skip -->")
    assert told(world, desk) == [[], [], []]
    assert not any(map(prompts_of, world.commits(desk.pull).values()))


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ([["merge", "--squash", "feature"], ["commit", "-m", "Twenty"]], [[FIRST, SECOND, THIRD]]),
        ([["cherry-pick", "main..feature"]], [[FIRST], [SECOND], [THIRD]]),
        ([["merge", "--no-ff", "--no-edit", "feature"]], []),
    ],
    ids=["squash", "rebase", "merge"],
)
def test_a_merge_is_remembered_and_newer_commits_of_the_base_get_nothing(world, tmp_path, commands, expected):
    desk = begin(world, tmp_path)
    pull = desk.pull
    unrelated = [desk.on_main(subject, {subject: "x\n"}) for subject in ("Ten", "Helper")]
    merge(world, desk, *commands)
    world.sync(pull, "closed")
    remembered = world.commits(pull)
    on_main = desk.git("rev-list", "--first-parent", "--reverse", "main").split()
    assert [prompts_of(remembered[sha]) for sha in on_main if sha in remembered] == expected
    assert remembered.keys().isdisjoint(unrelated)


def test_a_dropped_rename_does_not_join_a_squash_beside_it(world, tmp_path):
    desk = begin(world, tmp_path)
    desk.git("mv", "b.py", "c.py")
    desk.commit("Rename", {}, "Give the helper a better name")
    for text in ("one\n", "one\ntwo\n"):
        desk.commit("By hand", {"doc": text})
    told(world, desk)
    desk.git("reset", "-q", "--hard", desk.shas[2])
    desk.commit("Docs", {"doc": "one\ntwo\n"})
    assert told(world, desk)[3] is None


def test_a_record_outlasts_the_heads_that_are_remembered_and_yields_to_a_late_one(world, tmp_path, monkeypatch):
    monkeypatch.setattr("agentnote_workers.records.MOST_HEADS", 3)
    desk = begin(world, tmp_path)
    for number in range(1, 6):
        rebase(desk, "top\n" * number + CODE)
        del desk.pull.replaced[:-2]
        assert told(world, desk) == [[FIRST], [SECOND], [THIRD]]
    world.repository.add_note(desk.pull.head, note(turn("Its own, pushed late")))
    world.wait(6)
    assert "Its own, pushed late" in desk.pull.body


def test_a_rebase_merge_that_leaves_one_commit_gives_it_only_its_own_record(world, tmp_path):
    desk = begin(world, tmp_path)
    by_hand = desk.commit("By hand", {"c.py": "c\n"})
    told(world, desk)
    merge(
        world, desk, ["cherry-pick", *desk.shas], ["commit", "--allow-empty", "-m", "Other"], ["cherry-pick", by_hand]
    )
    world.sync(desk.pull, "closed")
    assert world.commits(desk.pull)[desk.pull.merge_commit].record is None


def test_a_merged_pull_request_keeps_its_records_and_takes_none_from_the_base(world, tmp_path):
    desk = begin(world, tmp_path)
    stale = desk.pull.base
    world.repository.add_note(desk.on_main("Theirs", {"z.py": "z\n"}), note(turn("Someone else asked for this")))
    desk.git("merge", "-q", "--no-edit", "main")
    told(world, desk)
    merge(world, desk, *SQUASH)
    desk.pull.base = stale
    for _ in range(2):
        world.sync(desk.pull, "closed")
        assert prompts_of(world.commits(desk.pull)[desk.pull.merge_commit]) == [FIRST, SECOND, THIRD]
        world.repository.git("update-ref", "-d", NOTES)
    world.repository.add_note(desk.pull.merge_commit, note(turn("Recorded on the squash")))
    world.sync(desk.pull, "edited")
    assert prompts_of(world.commits(desk.pull)[desk.pull.merge_commit]) == ["Recorded on the squash"]
