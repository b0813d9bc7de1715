"""Turns the library's JSON into typed objects, by their annotations."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

T = TypeVar("T")
Decoder = Callable[[Any], Any]


def decode(kind: type[T], value: Any) -> T:
    result: T = _decoder(typing.cast(Any, kind))(value)
    return result


@functools.cache
def _decoder(kind: Any) -> Decoder:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        present = _decoder(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is list:
        item = _decoder(arguments[0])
        return lambda values: [item(value) for value in values]
    if origin is tuple:
        return tuple
    if kind is bytes:
        return lambda text: text.encode() if isinstance(text, str) else bytes.fromhex(text["hex"])
    if kind is datetime:
        return datetime.fromisoformat
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _fields_of(kind)
    return getattr(kind, "_from_json", lambda value: value)


def _fields_of(kind: type) -> Decoder:
    # A field such as `from_` has its underscore only because its name is a keyword.
    hints = typing.get_type_hints(kind).items()
    fields = [(name, name.rstrip("_"), _decoder(hint)) for name, hint in hints]
    return lambda value: kind(**{name: of(value[key]) for name, key, of in fields if key in value})
