"""Make one planned write: within the installation's pace, under our lease, and to text that has not changed."""

import logging
from dataclasses import replace

from agentnote_core.github.pulls import PullRequest
from agentnote_core.publishing.model import Memory, Page, Plan
from agentnote_core.publishing.overwrite import check_for
from agentnote_core.store import pacing, pulls, work
from agentnote_core.store.work import Lease, Outcome
from agentnote_workers.runtime import Runtime

log = logging.getLogger(__name__)

_PACED = "Not written yet: waiting for its turn within GitHub's write limits."
_CHANGED = "Not written yet: the pull request changed while we read it."


def carry_out(
    runtime: Runtime, lease: Lease, pull: PullRequest, page: Page, plan: Plan, before: Memory
) -> tuple[Plan, Outcome | None]:
    """Make the planned write. Return what now holds, and an outcome if there is more to do at once."""
    write = plan.write
    if write is None:
        return plan, None
    assert lease.installation_id is not None
    paced = Plan(_PACED, before), Outcome(runtime.clock(), wants_write=True)
    with runtime.database.begin() as connection:
        if not pacing.may_write(connection, lease.installation_id, lease.priority, runtime.clock()):
            return paced
    now = runtime.clock()
    if write.target == "description":
        # Kept before the write, so that a crash or a lost answer cannot lose the check.
        check = check_for(page.body, write.body or "", now)
        plan = replace(plan, memory=replace(plan.memory, checks=(*plan.memory.checks, check)))
        pending = replace(before, checks=(*before.checks, check))
    else:
        pending = before
    if not pull.is_still(page, write):
        return Plan(_CHANGED, before), Outcome(runtime.clock() + 1)
    with runtime.database.begin() as connection:
        now = runtime.clock()
        if not (
            work.renew(connection, lease, now)
            and pacing.take_write(connection, lease.installation_id, lease.priority, now)
        ):
            return paced
        pulls.save_memory(connection, lease.job, pending)
    pull.apply(write)
    log.info("write", extra={"fields": {"target": write.target, "characters": len(write.body or "")}})
    return plan, Outcome(runtime.clock(), wants_write=True) if plan.more else None
