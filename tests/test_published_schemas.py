"""Hold our fake and our parsers to what GitHub publishes."""

import json
from pathlib import Path

import pytest
from graphql import build_schema

from tests.conftest import need
from tests.fake_github.graph import SCHEMA


@pytest.fixture
def published():
    folder = Path(__file__).parents[1] / ".venv/node_modules/@octokit"
    need(folder.exists(), "GitHub's published schemas are not installed: make schemas (needs npm)")
    return folder


def test_the_fakes_schema_is_part_of_githubs(published):
    real = build_schema((published / "graphql-schema/schema.graphql").read_text(), assume_valid=True)
    fields = [
        (field, real.type_map[name].fields[key])
        for name, kind in SCHEMA.type_map.items()
        for key, field in getattr(kind, "fields", {}).items()
        if not name.startswith("__")
    ]
    assert len(fields) > 40
    for ours, theirs in fields:
        assert str(ours.type) == str(theirs.type)
        arguments = getattr(ours, "args", {})
        assert all(str(argument.type) == str(theirs.args[name].type) for name, argument in arguments.items())


def test_githubs_example_payloads_are_accepted(published, world):
    events = json.loads((published / "webhooks-examples/api.github.com/index.json").read_text())
    answers = [
        world.deliver(event["name"], example).status_code
        for event in events
        for example in event["examples"]
        if "installation" in example
    ]
    assert set(answers) == {200, 202}
