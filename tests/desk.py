"""A developer's clone, where tests make and rewrite history with real git commands."""

import itertools

from tests.fake_github.state import git
from tests.notes import TRAILER, note, turn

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
