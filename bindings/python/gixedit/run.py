"""Recording what other programs change."""

from collections.abc import Callable
from typing import Self

from ._bridge import Answer, call
from .results import Checkpoint, Receipt


class Run:
    """A `with` block whose changes to the files become one operation, even if it raises."""

    checkpoint: Checkpoint
    """The state at the start. It is set when the block is entered."""
    receipt: Receipt
    """What changed. It is set when the block has ended."""

    def __init__(self, begin: Callable[[], Answer], engine: object) -> None:
        self._begin, self._engine = begin, engine

    def __enter__(self) -> Self:
        answer = self._begin()
        self._handle, self.checkpoint = answer.handle, answer.of(Checkpoint)
        return self

    def __exit__(self, *exception: object) -> None:
        arguments = {"engine": self._engine, "run": self._handle}
        self.receipt = call("engine.finish_run", arguments).of(Receipt)
