"""Turns messages into JSON and back, by the types of their fields. Whatever does not fit is an error."""

import dataclasses
import functools
import types
from collections.abc import Iterable
from enum import Enum
from typing import Any, get_args, get_origin, get_type_hints


class ProtocolError(Exception):
    """The other side sent what this version does not know."""


def encode(value: Any) -> Any:
    if type(value) in (int, str):
        return value
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return [encode(item) for item in value] if isinstance(value, list | tuple) else value


def decode(kind: Any, value: Any) -> Any:
    """`kind` is a dataclass, an enum, a list, a dict, `X | None` or a plain type."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin is types.UnionType:
        return None if value is None else decode(parts[0], value)
    if origin is list:
        return [decode(parts[0], item) for item in decode(list, value)]
    if origin is dict:
        return {key: decode(parts[1], item) for key, item in decode(dict, value).items()}
    if dataclasses.is_dataclass(kind) or issubclass(kind, Enum):
        return _construct(kind, value)
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise ProtocolError(f"expected {kind.__name__}, not {value!r:.80}")
    return value


def encode_message(message: Any) -> dict[str, Any]:
    return {"type": type(message).__name__, "body": encode(message)}


def decode_message(known: Iterable[type], envelope: dict[str, Any]) -> Any:
    for kind in known:
        if kind.__name__ == envelope.get("type"):
            return decode(kind, envelope.get("body"))
    raise ProtocolError(f"unknown message {envelope.get('type')!r}")


def _construct(kind: Any, value: Any) -> Any:
    try:
        if issubclass(kind, Enum):
            return kind(value)
        return kind(**{name: decode(_field_types(kind)[name], item) for name, item in decode(dict, value).items()})
    except (KeyError, TypeError, ValueError) as error:
        raise ProtocolError(f"{value!r:.200} is no {kind.__name__}: {error!r}") from error


_field_types = functools.cache(get_type_hints)
