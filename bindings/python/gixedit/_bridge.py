"""The one way into the library: a verb and its arguments, as JSON."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from . import _native
from ._decode import decode
from .errors import ToolError
from .results import Progress

T = TypeVar("T")
BRIEF_BYTES = 256 << 10

# Any of these stops the calls that are made in this context.
cancels: ContextVar[tuple[threading.Event, ...]] = ContextVar("gixedit.cancels", default=())

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork,
        after_in_parent=_native.after_fork_in_parent,
        after_in_child=_native.after_fork_in_child,
    )


@dataclass(frozen=True)
class Answer:
    json: Any
    blob: bytes | None
    handle: _native.Handle | None

    def of(self, kind: type[T]) -> T:
        return decode(kind, self.json)


def call(
    verb: str,
    arguments: Mapping[str, object],
    cancel: threading.Event | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    *,
    is_pure: bool = False,
) -> Answer:
    """A call `is_pure` if it waits for nothing, so that its time follows its arguments' size."""
    blobs: list[bytes] = []
    handles: list[_native.Handle] = []

    def beside(value: object) -> object:
        if isinstance(value, bytes | bytearray | memoryview):
            blobs.append(bytes(value))
            return {"blob": len(blobs) - 1}
        if isinstance(value, _native.Handle):
            handles.append(value)
            return {"handle": len(handles) - 1}
        return _plain(value)

    text = _dumps(arguments, beside)
    events = (*cancels.get(), cancel) if cancel else cancels.get()
    is_brief = is_pure and not events and len(text) + sum(map(len, blobs)) <= BRIEF_BYTES
    # A thread would take longer than the work. Only the main one is known to have enough stack.
    if is_brief and threading.current_thread() is threading.main_thread():
        failed, result, blob, handle = _native.call_here(verb, text, blobs, handles)
    else:
        stops = (lambda: any(event.is_set() for event in events)) if events else None
        report = (lambda at: on_progress(decode(Progress, json.loads(at)))) if on_progress else None
        failed, result, blob, handle = _native.call(verb, text, blobs, handles, stops, report)
    if failed:
        raise ToolError(json.loads(result))
    return Answer(json.loads(result), blob, handle)


def as_text(value: object) -> str | bytes | bytearray | memoryview:
    """Text and bytes as they are, and anything else as the JSON that a model would have sent."""
    if isinstance(value, str | bytes | bytearray | memoryview):
        return value
    return _dumps(value, lambda it: {"hex": it.hex()} if isinstance(it, bytes) else _plain(it))


def _dumps(value: object, default: Callable[[object], object]) -> str:
    try:
        return json.dumps(value, default=default, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ToolError._invalid("malformed", f"an argument cannot be sent: {error}") from error


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, datetime):
        return max(value.timestamp(), 0)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"{type(value).__name__} is not text, bytes or JSON")
