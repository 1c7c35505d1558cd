"""An OpenAI-compatible provider, on the fake GitHub's server, that a test can make misbehave."""

import json

from tests.fake_github.rest import route
from tests.fake_github.state import Refusal

USAGE = {"prompt_tokens": 1_000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 10}}
FILE_NOTE = {"title": "Add retries", "what": "It tries again.", "why": "Time-outs.", "details": [], "risks": ["Loops"]}
CHANGE_NOTE = {"title": "Retry payments", "summary": "All in all.", "why": "Time-outs.", "highlights": [], "risks": []}


class FakeModel:
    def __init__(self, github):
        github.model, self.requests, self.usage = self, [], USAGE
        self.settings = {"model": "small", "model_url": f"{github.url}/v1", "model_key": "a key for tests"}
        self.next = []
        """For each coming call, a function from the right answer to the one to give."""

    @property
    def explained(self):
        """The paths of each call for notes on files."""
        return [
            [file["path"] for file in data(body)["files"]]
            for body in self.requests
            if "on each of" in body["messages"][0]["content"]
        ]

    def answer(self, body):
        rules = body["messages"][0]["content"]
        if "on each of" in rules:
            grounding = {"basis": "recorded", "departure": "It also logs."}
            return {"files": [{"path": file["path"], **FILE_NOTE, **grounding} for file in data(body)["files"]]}
        if "whole change" in rules:
            return {"change": CHANGE_NOTE | {"summary": f"Call {len(self.requests)}."}}
        return {
            "markdown": "It **retries**.",
            "citations": [{"path": data(body)["files"][0]["path"], "startLine": 1, "endLine": 1}],
        }


def data(body):
    return json.loads(body["messages"][1]["content"])


@route("POST", "/v1/chat/completions")
def completions(github, request):
    model, body = github.model, request.json
    if request.token != model.settings["model_key"]:
        raise Refusal(401, f"Incorrect API key provided: {request.token}")
    assert body["model"] == model.settings["model"] and body.keys() <= {
        "model",
        "messages",
        "max_completion_tokens",
        "response_format",
    }
    model.requests.append(body)
    answer = model.answer(body)
    answer = model.next.pop(0)(answer) if model.next else answer
    if isinstance(answer, tuple):
        return answer
    message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
    return 200, {"choices": [{"message": message, "finish_reason": "stop"}], "usage": model.usage}
