"""The model's part of a pull request's pages: its notes as they land, and the chat."""

from urllib.parse import urlencode

from flask import redirect, request
from flask.typing import ResponseReturnValue

from agentnote_service.dashboard.changes import ChangePages, Subject, render
from agentnote_service.endpoints import NUMBER
from agentnote_service.explanations import Explanations


def add_model_pages(pages: ChangePages, explanations: Explanations) -> None:
    def notes(subject: Subject) -> ResponseReturnValue:
        assert subject.number
        if request.method == "POST":
            explanations.refresh(subject.visitor, subject.number, "force" in request.form)
            return redirect(f"{subject.address}/files", 303)
        return render("explanation.html", subject)

    def chat(subject: Subject) -> ResponseReturnValue:
        assert subject.number
        thread = subject.visitor, subject.number, request.args.get("path", "")
        if request.method != "POST":
            return render("chat.html", subject, path=thread[2], messages=explanations.thread(*thread))
        if "cancel" in request.form:
            explanations.cancel(*thread)
        else:
            explanations.ask(*thread, request.form.get("question", ""))
        return redirect(f"{subject.address}/chat?{urlencode({'path': thread[2]})}#end", 303)

    pages.add(f"/pull/{NUMBER}/explanation", notes, ("GET", "POST"))
    pages.add(f"/pull/{NUMBER}/chat", chat, ("GET", "POST"))
