"""Turn typed functions into routes under a repository, and describe them in OpenAPI."""

from codecs import BOM_UTF8
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError
from werkzeug.exceptions import BadRequest

from agentnote_service.gate import Gate

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_REQUEST_BYTES = 2**20
NUMBER = f"<int(min=1, max={2**31 - 1}):number>"

_ROOT = "/api/repos/{owner}/{repo}"
_RULES = {"{owner}": "<owner>", "{repo}": "<repo>", "{number}": NUMBER, "{note}": f"<int(max={2**53}):note>"}
_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}


class Endpoints:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._described: list[tuple[str, str, Callable[..., Any], Any, Any]] = []
        self.routes = Blueprint("api", __name__)
        self.routes.add_url_rule("/api/openapi.json", view_func=self.openapi)

    def route(self, verb: str, path: str, returns: Any = None) -> Callable[[Function], Function]:
        """The function takes the visitor, the path's number if any, and as `given` the query or the body."""

        def register(function: Function) -> Function:
            hints = get_type_hints(function)
            given, result = hints.get("given"), returns or hints["return"]
            output = TypeAdapter(result)

            def answer(owner: str, repo: str, **arguments: Any) -> Response:
                visitor = self._gate.admit(f"{owner}/{repo}")
                found = function(visitor, **arguments, **({"given": read_input(given)} if given else {}))
                response = found if returns else Response(output.dump_json(found), mimetype="application/json")
                response.add_etag()
                response.make_conditional(request)
                return response

            rule = _ROOT + path
            for name, converter in _RULES.items():
                rule = rule.replace(name, converter)
            self.routes.add_url_rule(rule, function.__name__, answer, methods=[verb])
            self._described.append((verb, _ROOT + path, function, given, result))
            return function

        return register

    def openapi(self) -> ResponseReturnValue:
        schemas: dict[str, Any] = {}

        def content(kind: Any, mode: Any) -> dict[str, Any]:
            schema = TypeAdapter(kind).json_schema(mode=mode, ref_template="#/components/schemas/{model}")
            schemas.update(schema.pop("$defs", {}))
            return {"application/json": {"schema": schema}}

        paths: dict[str, dict[str, Any]] = {}
        for verb, path, function, given, result in self._described:
            operation = paths.setdefault(path, {})[verb.lower()] = {
                "operationId": function.__name__,
                "summary": function.__doc__,
                "parameters": _parameters(path, given if verb == "GET" else None),
                "responses": {
                    "200": {"description": "The result.", "content": content(result, "serialization")},
                    "default": {"description": "The cause.", "content": {"application/json": {"schema": _ERROR}}},
                },
            }
            if given and verb != "GET":
                operation["requestBody"] = {"required": True, "content": content(given, "validation")}
        token = {"type": "http", "scheme": "bearer", "description": "A GitHub token."}
        return {
            "openapi": "3.1.0",
            "info": {"title": "agentnote-app", "version": version("agentnote-app")},
            "security": [{"github": []}, {}],
            "paths": paths,
            "components": {"schemas": schemas, "securitySchemes": {"github": token}},
        }


def read_input(model: Any) -> Any:
    request.max_content_length = MAX_REQUEST_BYTES
    try:
        if request.method == "GET":
            return model.model_validate(request.args.to_dict())
        return model.model_validate_json(request.get_data().removeprefix(BOM_UTF8) or b"{}")
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadRequest(f"{'.'.join(map(str, problem['loc'])) or 'the body'}: {problem['msg']}") from None


def _parameters(path: str, query: Any) -> list[dict[str, Any]]:
    parameters = [
        {
            "name": name[1:-1],
            "in": "path",
            "required": True,
            "schema": {"type": "integer" if "int" in rule else "string"},
        }
        for name, rule in _RULES.items()
        if name in path
    ]
    schema = query.model_json_schema() if query else {"properties": {}}
    return parameters + [
        {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
        for name, field in schema["properties"].items()
    ]
