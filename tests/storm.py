"""People work on pull requests while everything around the service fails. Afterwards all must be right."""

import random
import time
from collections import Counter, defaultdict

from redis import Redis

from tests.notes import TRAILER, note, turn
from tests.reviewed import PATH, numbered

PULLS_A_REPOSITORY = 10
REFUSALS = {
    "5xx": (502, {"message": "Bad gateway"}),
    "secondary rate limit": (403, {"message": "You have exceeded a secondary rate limit"}, {"Retry-After": "2"}),
}


class Storm:
    def __init__(self, cluster, seed, pulls, hang_seconds):
        self.cluster, self.github, self.rng, self.hang_seconds = (
            cluster,
            cluster.github,
            random.Random(seed),
            hang_seconds,
        )
        self.count, self.pulls, self.mail, self.faults = pulls, [], [], Counter()
        self.words, self.pushes = defaultdict(list), Counter()

    def rage(self):
        """Open each pull request and act three more times for each, with a failure of every kind on the way."""
        answer, self.github.answer = self.github.answer, lambda request: self._answer(answer, request)
        breakages = [self._kill_web, self._corrupt_mirror, self._expire_tokens]
        breakages += [self._kill_worker, self._flush_redis, self._restart_postgres] * bool(self.cluster.workers)
        breakages *= 1 + self.count // 200
        self.rng.shuffle(breakages)
        steps = 4 * self.count
        for step in range(steps):
            action = self.rng.choice([self._push, self._edit, self._review, self._resolve])
            self._open() if step % 4 == 0 else action(self.rng.choice(self.pulls[-30:]))
            if len(self.mail) > 5:
                self.cluster.deliver(*self.mail.pop(self.rng.randrange(len(self.mail))))
            if step >= steps // 4 and breakages and self.rng.random() < len(breakages) / (steps - step):
                breakage = breakages.pop()
                breakage()
                self.faults[breakage.__name__[1:].replace("_", " ")] += 1
            self.cluster.revive()
            time.sleep(0.1)
        self.github.answer = answer
        for delivery in self.mail:
            self.cluster.deliver(*delivery)

    def wrongs(self):
        self.cluster.revive()
        return [f"{p.repository.full_name}#{p.number}: {wrong}" for p in self.pulls for wrong in self._wrongs_of(p)]

    def _wrongs_of(self, pull):
        commits = self.pushes[pull.branch]
        if pull.body.count("<!-- agentnote-begin -->") != 1 or f"{commits} of {commits} commit" not in pull.body:
            yield "the report is missing, stale or doubled"
        kept = pull.body + "".join(comment.body for comment in pull.app_comments)
        yield from (f"lost {words!r}" for words in self.words[pull.branch] if words not in kept)
        lists = [comment.body for comment in pull.app_comments if "agentnote-followup" in comment.body]
        if len(lists) > 1 or len({comment.body for comment in pull.app_comments}) < len(pull.app_comments):
            yield "a comment is doubled"
        for thread in pull.threads:
            line = thread.named_line + commits - 1
            if (f"`{PATH}:{line}`" in "".join(lists)) == thread.resolved:
                yield f"line {line} is {'still' if thread.resolved else 'not'} listed"

    def _open(self):
        if len(self.pulls) % PULLS_A_REPOSITORY == 0:
            self.github.add_repository(f"acme/r{len(self.pulls)}", len(self.github.repositories) + 1)
        repository, branch = self.github.repositories[-1], f"b{len(self.pulls)}"
        self._commit(repository, branch)
        self.pulls.append(repository.open_pull(branch, "The first words."))
        self.words[branch].append("The first words.")
        self._post("pull_request", self.pulls[-1], "opened")

    def _commit(self, repository, branch):
        """Each push adds one line at the top."""
        content = numbered(self.pushes[branch], "top") + numbered(20)
        repository.commit(
            branch, f"Work on {branch}{TRAILER}", {PATH: content}, note(turn("Add one more step", [PATH]))
        )
        self.pushes[branch] += 1

    def _push(self, pull):
        self._commit(pull.repository, pull.branch)
        self._post("pull_request", pull, "synchronize")

    def _edit(self, pull):
        words = f"Sentence {self.rng.randrange(10**9)}."
        self.words[pull.branch].append(words)
        pull.edit(f"{words}\r\n\r\n{pull.body}")
        self._post("pull_request", pull, "edited")

    def _review(self, pull):
        named = len(pull.threads) + 1
        pull.add_thread(PATH, named + self.pushes[pull.branch] - 1).named_line = named
        self._post("pull_request_review_comment", pull, "created")

    def _resolve(self, pull):
        for thread in pull.threads[:1]:
            thread.resolved = True
            self._post("pull_request_review_thread", pull, "resolved")

    def _post(self, event, pull, action):
        copies = self.rng.choice([0, 1, 1, 1, 2])
        self.faults.update({0: ["dropped webhook"], 2: ["doubled webhook"]}.get(copies, []))
        self.mail += [(event, pull.event(action))] * copies

    def _answer(self, answer, request):
        kinds = [*REFUSALS, "primary rate limit", "lost answer", "time-out", None]
        (kind,) = self.rng.choices(kinds, [8, 2, 2, 6, 0.5, 500])
        if request.verb == "PATCH" and "/pulls/" in request.path and self.rng.random() < 0.15:
            repository_id, _, number = request.path.split("/")[-3:]
            self._edit(next(p for p in self.pulls if (p.repository.id, p.number) == (int(repository_id), int(number))))
            self.faults["edit just before our write"] += 1
        self.faults.update([kind] if kind else [])
        if kind == "primary rate limit":
            headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 2)}
            return 403, {"message": "API rate limit exceeded"}, headers
        if kind == "time-out":
            time.sleep(self.hang_seconds)
        if kind == "lost answer":
            answer(request)
        return REFUSALS.get(kind, REFUSALS["5xx"]) if kind else answer(request)

    def _kill_web(self):
        self.cluster.kill("web")

    def _kill_worker(self):
        self.cluster.kill(f"worker{self.rng.randrange(self.cluster.workers)}")

    def _flush_redis(self):
        Redis.from_url(self.cluster.redis_url).flushall()

    def _restart_postgres(self):
        self.cluster.postgres.restart()

    def _expire_tokens(self):
        self.github.tokens.clear()

    def _corrupt_mirror(self):
        for pack in self.cluster.folder.glob(f"data/mirrors/{self.pulls[-1].repository.id}/*/objects/pack/*.pack"):
            pack.unlink(missing_ok=True)
            pack.write_bytes(b"junk")
