"""A developer's clone, where tests make and rewrite history with real git commands."""

import itertools

from tests.fake_github.state import git
from tests.notes import TRAILER, note, turn
from tests.reviewed import numbered

CODE = numbered(30)
FIRST, SECOND, THIRD = "Make step ten count double", "Write the retry helper module", "Make step twenty count double"
TEN = CODE.replace("= 10\n", "= 10 * 2\n")
BOTH = TEN.replace("= 20\n", "= 20 * 2\n")

_days = itertools.count(1_700_000_000, 3600)


class Desk:
    def __init__(self, repository, directory):
        self.repository, self.directory, self.pull = repository, directory, None
        git(directory.parent, "clone", "-q", repository.path, directory)

    def git(self, *arguments):
        return git(self.directory, "-c", "sequence.editor=true", "-c", "core.editor=true", *arguments).strip()

    def write(self, files):
        for path, text in files.items():
            (self.directory / path).write_text(text)
        self.git("add", "-A")

    def commit(self, subject, files, prompt=None, trailer=TRAILER):
        """With a prompt, the commit is recorded."""
        self.write(files)
        self.git("commit", "-qm", subject + (trailer if prompt else ""), f"--date={next(_days)} +0000")
        sha = self.git("rev-parse", "HEAD")
        if prompt:
            self.push()
            self.repository.add_note(sha, note(turn(prompt, files)))
        return sha

    def on_main(self, subject, files):
        self.git("checkout", "-q", "main")
        sha = self.commit(subject, files)
        self.push()
        self.git("checkout", "-q", "-")
        return sha

    def push(self):
        self.git("push", "-qf", "origin", "HEAD")
        self.repository.answers = {}
        if self.pull and self.git("branch", "--show-current") == self.pull.branch:
            self.pull.follow()


def begin(world, tmp_path, trailer=TRAILER, seen=True):
    world.repository.commit("main", "Base", {"a.py": CODE})
    desk = Desk(world.repository, tmp_path / "desk")
    desk.git("checkout", "-qb", "feature")
    desk.shas = [
        desk.commit("Ten", {"a.py": TEN}, FIRST, trailer),
        desk.commit("Helper", {"b.py": "retry()\n"}, SECOND, trailer),
        desk.commit("Twenty", {"a.py": BOTH}, THIRD, trailer),
    ]
    desk.pull = world.repository.open_pull("feature")
    if seen:
        world.sync(desk.pull)
    return desk


def prompts_of(commit):
    return [turn.prompt for turn in commit.record.interactions] if commit.record else None


def told(world, desk):
    desk.push()
    world.sync(desk.pull)
    assert world.status(desk.pull).error is None
    return [prompts_of(commit) for commit in world.report(desk.pull).commits]


def rebase(desk, text="top\n" + CODE):
    desk.on_main("Move on", {"a.py": text})
    desk.git("rebase", "-q", "main")


def merge(world, desk, *commands):
    desk.git("checkout", "-q", "main")
    for command in commands:
        desk.git(*command)
    desk.push()
    desk.pull.state, desk.pull.merge_commit = "MERGED", desk.git("rev-parse", "HEAD")
    world.repository.git("branch", "-D", "feature")


SQUASH = [["merge", "--squash", "feature"], ["commit", "-m", "All of it"]]
