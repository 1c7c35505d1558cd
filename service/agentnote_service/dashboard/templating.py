"""What every template can use."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from flask import Flask, request

from agentnote_core.explain.serving import STATES
from agentnote_core.provenance.totals import is_measured
from agentnote_core.report.context import FORK_LABEL
from agentnote_core.report.focus import review_focus
from agentnote_core.report.notices import carried_from
from agentnote_core.report.prompts import excerpt
from agentnote_core.report.quoting import count, shorten
from agentnote_core.report.summary import agent_name, main_requests
from agentnote_core.review.brief import REASONS, UNTRUSTED_RULES, place, render_item
from agentnote_core.review.comments import without_marker
from agentnote_core.review.why import EVIDENCE
from agentnote_service.dashboard.text import anchor, link_files, markdown, our_markdown, when
from agentnote_service.sessions import Sessions
from agentnote_workers.runtime import Runtime


def prepare_templates(app: Flask, runtime: Runtime, sessions: Sessions) -> None:
    assets = sorted(Path(str(app.static_folder)).iterdir())
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        markdown=markdown,
        our_markdown=our_markdown,
        when=lambda moment: when(moment, runtime.clock()),
        count=count,
        shorten=shorten,
        agent_name=agent_name,
        carried_from=carried_from,
        without_marker=without_marker,
        for_agent=lambda item: f"{UNTRUSTED_RULES}\n\n{render_item(replace(item, state='new'))}",
        anchor=anchor,
        link_files=link_files,
        excerpt=excerpt,
    )
    app.jinja_env.globals.update(
        # A new address for each version lets browsers keep the files.
        assets_version=sha256(b"".join(path.read_bytes() for path in assets)).hexdigest()[:10],
        github_url=runtime.settings.github_url,
        signed_in=sessions.current,
        sign_in_returns_to=lambda: request.full_path.rstrip("?") if request.path.startswith("/r/") else "/",
        is_fragment=lambda: "X-Fragment" in request.headers,
        is_measured=is_measured,
        review_focus=review_focus,
        main_requests=main_requests,
        place=place,
        FORK_LABEL=FORK_LABEL,
        STATES=STATES,
        REASONS=REASONS,
        EVIDENCE=EVIDENCE,
    )
