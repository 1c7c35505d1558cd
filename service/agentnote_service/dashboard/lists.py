"""The home page, and a repository's lists."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from agentnote_core.store import commits, listing, status
from agentnote_core.store.listing import PAGE_SIZE, Search
from agentnote_service.dashboard.chart import MOST_DAYS, chart
from agentnote_service.dashboard.text import hit
from agentnote_service.gate import Gate
from agentnote_workers.runtime import Runtime

MAX_PAGE = 1_000


def list_pages(runtime: Runtime, gate: Gate) -> Blueprint:
    pages = Blueprint("lists", __name__)

    @pages.get("/")
    def home() -> ResponseReturnValue:
        if runtime.settings.credentials() is None:
            return redirect("/setup")
        with runtime.database.begin() as connection:
            totals = listing.totals(connection)
        visible = sorted(gate.visible(), key=lambda repository: -totals.get(repository.id, (0, 0, 0, 0))[3])
        return render_template("home.html", repositories=visible, totals=totals)

    @pages.get("/r/<owner>/<repo>")
    def repository(owner: str, repo: str) -> ResponseReturnValue:
        visitor = gate.admit(f"{owner}/{repo}")
        found, of_commits = visitor.repository, request.args.get("tab") == "commits"
        text, agent, model = (
            request.args.get(name, "").replace("\0", "").strip()[:200] for name in ("q", "agent", "model")
        )
        search = Search(text, agent, model, page_number())
        with runtime.database.begin() as connection:
            entries = listing.find_entries(connection, found.id, search, commits=of_commits)
            matching = (
                commits.load_commits(connection, visitor.job(e.number), [e.matching_sha])
                for e in entries
                if e.matching_sha
            )
            hits = {sha: hit(commit, text) for each in matching for sha, commit in each.items()}
            agents, models = listing.agents_and_models(connection, found.id)
            unit, columns = chart([] if text else listing.days(connection, found.id, runtime.clock(), MOST_DAYS))
            unread, total = status.unread_pulls(connection, found.id)
        return render_template(
            "repository.html",
            visitor=visitor,
            of_commits=of_commits,
            search=search,
            entries=entries[:PAGE_SIZE],
            has_next=len(entries) > PAGE_SIZE,
            hits=hits,
            agents=agents,
            models=models,
            chart=columns,
            unit=unit,
            progress=(total - unread, total) if unread > 1 or (found.has_notes and found.history_at is None) else None,
        )

    return pages


def page_number() -> int:
    return min(max(request.args.get("page", 1, int), 1), MAX_PAGE)
