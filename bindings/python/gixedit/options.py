"""The keyword arguments of the calls. Times are in seconds, and None counts as left out."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from os import PathLike
from typing import Literal, TypedDict

from .results import Outcome

StrPath = str | PathLike[str]
Files = Mapping[str, str | bytes]
Format = Literal["json", "call", "blocks", "patch", "diff", "whole"]
Toolset = Literal["agent", "text-editor", "read-edit-write", "apply-patch", "full"]


class Limits(TypedDict, total=False):
    file_bytes: int
    request_bytes: int
    edits: int


class Policy(TypedDict, total=False):
    """What the host allows. No request can change it."""

    agent: str | None
    mount: str | None
    read_only: bool
    allow_force: bool
    allow_programs: bool
    deny: Sequence[str]
    sensitive: Sequence[str]
    history_bytes: int
    limits: Limits
    lock_timeout: float | timedelta


class Config(Policy, total=False):
    """The policy, and the settings of an engine on disk."""

    root: StrPath | None
    state_dir: StrPath | None
    state_in_memory: bool
    sync: bool
    hooks: bool


class ParseOptions(TypedDict, total=False):
    """`path` is the file for edits that name none."""

    format: Format | None
    path: StrPath | None


class RequestOptions(ParseOptions, total=False):
    """Each overrides the reply's option of the same name."""

    dry_run: bool
    match: Literal["tolerant", "exact"]
    force: bool | Sequence[str]
    base: Mapping[str, str]
    on_stale: Literal["merge", "refuse"]
    key: str | None
    check: Literal["off", "warn", "reject"]
    encoding: str | None
    agent: str | None
    message: str | None


class QueryOptions(TypedDict, total=False):
    """`buffers` are an editor's unsaved files, which take the place of those on disk."""

    buffers: Files | None


class ViewOptions(QueryOptions, total=False):
    lines: tuple[int, int] | None
    revision: str | None


class ListOptions(QueryOptions, total=False):
    depth: int | None
    include_ignored: bool


class SearchOptions(QueryOptions, total=False):
    regex: bool
    multiline: bool
    word: bool
    ignore_case: bool
    paths: Sequence[StrPath]
    globs: Sequence[str]
    include_ignored: bool
    before: int
    after: int
    count_only: bool
    limit: int | None


class DiffOptions(QueryOptions, total=False):
    paths: Sequence[StrPath]
    stat: bool
    to: str | None


class UndoOptions(TypedDict, total=False):
    """`since` is a checkpoint or an operation, after which all of this agent's are reversed."""

    since: str | None
    force: bool
    dry_run: bool


class RewindOptions(TypedDict, total=False):
    paths: Sequence[StrPath]
    dry_run: bool


class LogFilter(TypedDict, total=False):
    agent: str | None
    path: StrPath | None
    since: datetime | None
    until: datetime | None
    outcome: Outcome | None
    search: str | None
    limit: int | None


class ReserveOptions(TypedDict, total=False):
    ttl: float | timedelta
    exclusive: bool
    reason: str | None
    agent: str | None


class CheckoutOptions(TypedDict, total=False):
    new_branch: str | None
    paths: Sequence[StrPath]
    detach: bool
    force: bool
    dry_run: bool


class TargetOptions(TypedDict, total=False):
    start_at: str | None
    publish: bool
    api_url: str | None
    token: str | None
    ca_file: StrPath | None
    allow_http: bool
    timeout: float | timedelta
