"""The engine as tools for a model."""

import threading
from collections.abc import Mapping

from ._bridge import Answer, as_text, call
from ._decode import decode
from .results import Output, Tool


class Session:
    """Runs one conversation's tool calls, and remembers which version of each file it has seen."""

    def __init__(self, answer: Answer, cancel: threading.Event | None) -> None:
        self._handle, self._cancel = answer.handle, cancel
        self.tools: list[Tool] = decode(list[Tool], answer.json["tools"])
        self.instructions: str = answer.json["instructions"]

    def call(self, name: str, arguments: Mapping[str, object] | str | None = None) -> Output:
        """Runs one call, whose arguments may be JSON text. A failure is an `Output` too."""
        sent = {"session": self._handle, "name": name, "arguments": as_text(arguments)}
        return call("session.call", sent, self._cancel).of(Output)
