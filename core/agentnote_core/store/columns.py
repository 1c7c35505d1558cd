"""Columns that hold JSON."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter


def as_columns(values: Mapping[str, Any], adapters: Mapping[str, TypeAdapter[Any]]) -> dict[str, Any]:
    """Turn the values that have an adapter into JSON, and leave the others."""
    return {name: adapters[name].dump_json(v).decode() if name in adapters else v for name, v in values.items()}
