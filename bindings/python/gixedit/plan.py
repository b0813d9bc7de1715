"""What a request would write."""

from collections.abc import Iterable

from ._bridge import Answer, call
from .results import FileChange, Match, Part, Receipt, Splice


class Plan:
    """The exact bytes that `Engine.apply_plan` would write. It never changes."""

    def __init__(self, answer: Answer) -> None:
        self._handle = answer.handle
        receipt = answer.of(Receipt)
        self.files: list[FileChange] = receipt.files
        self.matches: list[Match] = receipt.matches
        self.warnings: list[str] = receipt.warnings
        self.diff: str = receipt.diff

    def __repr__(self) -> str:
        return f"Plan(files={self.files!r})"

    def old_bytes(self, path: str) -> bytes | None:
        """The content of one of `files` before, unless it is created."""
        return self._call("old_bytes", path=path).blob

    def new_bytes(self, path: str) -> bytes | None:
        """The content of one of `files` after, unless it is deleted."""
        return self._call("new_bytes", path=path).blob

    def splices(self, path: str) -> list[Splice]:
        """The replacements in one of `files`, in order, as an editor wants them."""
        return self._call("splices", path=path).of(list[Splice])

    def parts(self) -> list[Part]:
        """The plan edit by edit, for a person to choose from."""
        return self._call("parts").of(list[Part])

    def select(self, parts: Iterable[int]) -> "Plan":
        """The plan of only some `parts`, counted from 0."""
        return Plan(self._call("select", parts=parts))

    def with_bytes(self, path: str, content: str | bytes) -> "Plan":
        """The plan with other content for one of `files`, such as a formatter's output."""
        return Plan(self._call("with_bytes", path=path, content=content))

    def _call(self, verb: str, **arguments: object) -> Answer:
        return call(f"plan.{verb}", {**arguments, "plan": self._handle})
