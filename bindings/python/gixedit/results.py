"""What calls return. Each has the fields of the Rust type, and the JSON, of the same name."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from .errors import ToolError

Change = Literal["created", "modified", "deleted", "moved"]
Outcome = Literal["applied", "refused", "rolled_back"]


@dataclass(frozen=True, kw_only=True)
class FileChange:
    """What happened to one file. `before` and `after` are its ids, and `from_` its old path."""

    path: str
    change: Change
    from_: str | None = None
    before: str | None
    after: str | None
    added: int
    removed: int


@dataclass(frozen=True, kw_only=True)
class Match:
    """One place where an edit landed, and `how` much had to be forgiven."""

    edit: int
    path: str
    lines: tuple[int, int]
    how: str


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """What a request did. On a dry run it is what it would do, and `id` is None."""

    id: str | None
    replayed: bool
    undone: bool = False
    undoes: str | None = None
    also_undoes: list[str] = field(default_factory=list)
    files: list[FileChange]
    matches: list[Match]
    warnings: list[str]
    diff: str
    commit: str | None = None
    worktree: str | None = None
    pull_request: str | None = None


@dataclass(frozen=True, kw_only=True)
class Part:
    """What one edit of a plan does at one place."""

    path: str
    diff: str


@dataclass(frozen=True, kw_only=True)
class Position:
    """A place in a text, counted from 1."""

    line: int
    column: int
    utf16_column: int


@dataclass(frozen=True, kw_only=True)
class Splice:
    """One replacement in a file's old bytes. `range` and `end` are exclusive."""

    range: tuple[int, int]
    start: Position
    end: Position
    new: bytes


@dataclass(frozen=True, kw_only=True)
class PendingEdit:
    """The edit that the model is writing at this moment."""

    path: str | None
    old: bytes
    new: bytes
    old_complete: bool


@dataclass(frozen=True, kw_only=True)
class Partial:
    """What a stream holds so far. With an `error`, the reply is bound to be refused."""

    edits: list[dict[str, Any]]
    pending: PendingEdit | None
    error: ToolError | None


@dataclass(frozen=True, kw_only=True)
class Preview:
    """The changes of a reply so far."""

    files: list[FileChange]
    diff: str


@dataclass(frozen=True, kw_only=True)
class View:
    """Some lines of a file. `id` can be a later request's `base`."""

    path: str
    id: str
    lines: tuple[int, int]
    total_lines: int
    text: str
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Listed:
    """One entry of a listing."""

    path: str
    kind: Literal["file", "folder", "link", "other"]


@dataclass(frozen=True, kw_only=True)
class Listing:
    """The entries of a folder, or those that match a glob."""

    entries: list[Listed]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class FoundLine:
    """A line that matches, or one beside it. `ranges` count UTF-8 bytes."""

    line: int
    text: str
    is_match: bool
    ranges: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class FileMatches:
    """The matches in one file."""

    path: str
    count: int
    lines: list[FoundLine]


@dataclass(frozen=True, kw_only=True)
class Matches:
    """What a search found."""

    files: list[FileMatches]
    truncated: bool
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Changes:
    """How the files differ from an earlier version of them."""

    files: list[FileChange]
    diff: str
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Symbol:
    """A definition in a file."""

    name: str
    kind: str
    lines: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class LoggedFile:
    """A file in the log. One that was only named has nothing but its path."""

    path: str
    change: Change | None = None
    from_: str | None = None
    before: str | None = None
    after: str | None = None
    added: int | None = None
    removed: int | None = None


@dataclass(frozen=True, kw_only=True)
class Operation:
    """One entry of the log. Only `Engine.operation` fills in `diff`."""

    id: str
    time: datetime
    agent: str | None
    kind: str
    target: str
    outcome: Outcome
    reason: str | None = None
    message: str | None
    key: str | None
    files: list[LoggedFile]
    undoes: str | None = None
    also_undoes: list[str] = field(default_factory=list)
    undone: bool = False
    diff: str | None = None
    expired: bool = False
    commit: str | None = None


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """A recorded state of the files. `files` counts them."""

    id: str
    files: int
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Reservation:
    """One agent's hold on the paths that match one pattern."""

    id: str
    agent_id: str
    path_pattern: str
    exclusive: bool
    reason: str | None
    created_at: datetime
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class Conflict:
    """Another agent's reservation that is in the way."""

    reservation_id: str
    agent_id: str
    pattern: str
    exclusive: bool
    reason: str | None
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class PathChange:
    """A path that a checkout or a commit changed."""

    path: str
    change: Change


@dataclass(frozen=True, kw_only=True)
class CheckedOut:
    """What a checkout did. An undo brings back the uncommitted content of `saved`."""

    id: str | None
    message: str
    branch: str | None
    head: str | None
    files: list[PathChange]
    saved: list[str]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Committed:
    """A commit that was made. `id` is the operation's."""

    id: str
    commit: str
    branch: str | None
    files: list[PathChange]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Branch:
    """A local branch."""

    name: str
    commit: str
    is_current: bool
    upstream: str | None


@dataclass(frozen=True, kw_only=True)
class FileStatus:
    """One line of `git status --porcelain`."""

    path: str
    index_status: str
    worktree_status: str
    original_path: str | None = None
    conflicts: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Status:
    """How the work tree and the index differ from `HEAD`."""

    branch: str | None
    head: str | None
    upstream: str | None
    ahead: int
    behind: int
    is_clean: bool
    unfinished: Literal["merge", "cherry-pick", "revert"] | None = None
    files: list[FileStatus]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One thing that `Engine.doctor` looked at."""

    name: str
    ok: bool
    detail: str
    fix: str | None


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How far a call has come."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True, kw_only=True)
class Tool:
    """What a model is told about one tool."""

    name: str
    description: str
    input_schema: dict[str, Any]
    effect: Literal["reads", "adds", "overwrites"]


@dataclass(frozen=True, kw_only=True)
class Output:
    """A tool's answer. Show the model `text`, whether or not there is an `error`."""

    text: str
    structured: dict[str, Any] | None
    error: ToolError | None
