"""Reading a model's reply, whole or as it streams. Nothing here reads a file."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ._bridge import Answer, as_text, call
from .options import Format, ParseOptions, RequestOptions
from .results import Partial


class Request:
    """A parsed reply. Any call that takes a reply takes this too."""

    def __init__(self, answer: Answer) -> None:
        self._handle = answer.handle
        self.edits: list[dict[str, Any]] = answer.json["edits"]
        self.warnings: list[str] = answer.json["warnings"]

    def __repr__(self) -> str:
        return f"Request(edits={self.edits!r})"


Reply = str | bytes | Mapping[str, Any] | Sequence[Mapping[str, Any]] | Request


def with_reply(reply: Reply, options: Mapping[str, object]) -> dict[str, object]:
    return {**options, "reply": reply._handle if isinstance(reply, Request) else as_text(reply)}


def parse(reply: Reply, **options: Unpack[RequestOptions]) -> Request:
    """Reads a reply in any format, with or without prose around the edits."""
    return Request(call("reply.parse", with_reply(reply, options)))


def instructions(format: Format = "blocks") -> str:
    """What to tell a model in a chat, so that its reply can be applied."""
    return call("reply.instructions", {"format": format}).of(str)


class Stream:
    """A reply that is still being written. `Engine.preview` shows what it would change."""

    def __init__(self, **options: Unpack[ParseOptions]) -> None:
        self._handle = call("reply.stream", options).handle

    def push(self, chunk: str | bytes) -> None:
        """Adds the next piece. Bytes may end anywhere, even inside a character."""
        call("reply.push", {"stream": self._handle, "chunk": chunk})

    def partial(self) -> Partial:
        """The finished edits, and the one in progress."""
        return call("reply.partial", {"stream": self._handle}).of(Partial)

    def finish(self) -> Request:
        """Gives exactly what `parse` gives for all that was pushed."""
        return Request(call("reply.finish", {"stream": self._handle}))
