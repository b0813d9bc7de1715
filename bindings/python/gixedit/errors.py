"""The one exception, and what it carries."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from ._decode import decode

ErrorType = Literal["NOT_FOUND", "CONFLICT", "VALIDATION", "PERMISSION", "TRANSIENT", "INTERNAL"]


@dataclass(frozen=True, kw_only=True)
class Nearest:
    """The passage that a missed edit most likely meant. Sent back as `old`, `text` matches."""

    lines: tuple[int, int]
    text: str
    difference: str
    clipped: bool = False


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """A missed edit with the file's own context. It applies as it stands, as a `replace`."""

    old: str
    new: str


class ToolError(Exception):
    """A refusal or a failure. `reason` says which, and `data` has every detail."""

    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        self.type: ErrorType = json["type"]
        self.message: str = json["message"]
        self.recoverable: bool = json["recoverable"]
        self.data: dict[str, Any] = json["data"]
        self.reason: str = self.data["reason"]
        self.path: str | None = self.data.get("path")
        self.preview: str | None = self.data.get("preview")
        nearest, suggestion = self.data.get("nearest"), self.data.get("suggestion")
        self.nearest: Nearest | None = nearest and decode(Nearest, nearest)
        self.suggestion: Suggestion | None = suggestion and decode(Suggestion, suggestion)

    def __str__(self) -> str:
        return f"[{self.type}] {self.message}"

    def to_dict(self) -> dict[str, Any]:
        """The error as the command prints it with `--json`, which a model can be shown."""
        return dict(self.args[0])

    @classmethod
    def _from_json(cls, json: dict[str, Any]) -> Self:
        return cls(json)

    @classmethod
    def _invalid(cls, reason: str, message: str) -> Self:
        data = {"reason": reason}
        return cls({"type": "VALIDATION", "message": message, "recoverable": False, "data": data})
