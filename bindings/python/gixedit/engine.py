"""The engine, whose calls block the calling thread but release the GIL."""

import builtins
import copy
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Self, Unpack

from . import options as o
from . import results as r
from ._bridge import Answer, call
from .options import StrPath
from .plan import Plan
from .reply import Reply, Stream, with_reply
from .run import Run
from .session import Session


class Engine:
    """Applies requests to a work tree, to files in memory, or to a branch. Threads can share it."""

    _cancel: threading.Event | None = None
    _on_progress: Callable[[r.Progress], object] | None = None

    def __init__(self, folder: StrPath = ".", **config: Unpack[o.Config]) -> None:
        """Opens the work tree around `folder`, where relative paths start."""
        self._handle = call("open.folder", {**config, "folder": folder}).handle

    @classmethod
    def in_memory(cls, files: o.Files | None = None, **policy: Unpack[o.Policy]) -> Self:
        """An engine on a map from paths to contents, which touches no disk."""
        engine = cls.__new__(cls)
        engine._handle = call("open.memory", {**policy, "files": files}).handle
        return engine

    def at(self, address: str, **options: Unpack[o.TargetOptions]) -> Self:
        """The same engine on a target such as `branch:topic` or `github:OWNER/REPO@BRANCH`."""
        return self._with(_handle=self._call("at", options, address=address).handle)

    def at_operation(self, id: str, **options: Unpack[o.TargetOptions]) -> Self:
        """The same engine on the target that an operation in the log went to."""
        return self._with(_handle=self._call("at_operation", options, id=id).handle)

    def with_cancel(self, cancel: threading.Event) -> Self:
        """The same engine, with calls that stop as `cancelled` once `cancel` is set."""
        return self._with(_cancel=cancel)

    def with_progress(self, report: Callable[[r.Progress], object]) -> Self:
        """The same engine, with calls that report their progress on the calling thread."""
        return self._with(_on_progress=report)

    def session(self, toolset: o.Toolset = "agent", only: Sequence[str] | None = None) -> Session:
        """Tools for one conversation, or `only` those with these names."""
        arguments = {"engine": self._handle, "toolset": toolset, "only": only}
        return Session(call("session.open", arguments), self._cancel)

    def apply(self, reply: Reply, **options: Unpack[o.RequestOptions]) -> r.Receipt:
        """Applies all the edits in a reply, or raises `ToolError` and changes nothing."""
        return self._call("apply", with_reply(reply, options)).of(r.Receipt)

    def apply_and_commit(self, reply: Reply, **options: Unpack[o.RequestOptions]) -> r.Receipt:
        """Like `apply`, and commits the changed files with `message`."""
        return self._call("apply_and_commit", with_reply(reply, options)).of(r.Receipt)

    def prepare(
        self, reply: Reply, *, buffers: o.Files | None = None, **options: Unpack[o.RequestOptions]
    ) -> Plan:
        """Works out what a reply would write, with an editor's unsaved `buffers` as files."""
        return Plan(self._call("prepare", with_reply(reply, options), buffers=buffers))

    def apply_plan(self, plan: Plan) -> r.Receipt:
        """Writes exactly the planned bytes, or is `stale` if a file has changed since."""
        return self._call("apply_plan", {}, plan=getattr(plan, "_handle", None)).of(r.Receipt)

    def preview(self, stream: Stream, *, buffers: o.Files | None = None) -> r.Preview:
        """What a stream would change so far. It raises once the reply is bound to be refused."""
        handle = getattr(stream, "_handle", None)
        return self._call("preview", {}, stream=handle, buffers=buffers).of(r.Preview)

    def undo(self, id: str | None = None, **options: Unpack[o.UndoOptions]) -> r.Receipt:
        """Reverses an operation, by default this agent's last, and keeps later changes."""
        return self._call("undo", options, id=id).of(r.Receipt)

    def prepare_undo(self, id: str | None = None) -> Plan:
        """Works out what `undo` would write."""
        return Plan(self._call("prepare_undo", {}, id=id))

    def checkpoint(self, label: str | None = None) -> r.Checkpoint:
        """Records every file that is not ignored, for `diff` and `rewind`."""
        return self._call("checkpoint", {}, label=label).of(r.Checkpoint)

    def rewind(self, id: str, **options: Unpack[o.RewindOptions]) -> r.Receipt:
        """Makes the files as a checkpoint has them, whoever changed them since."""
        return self._call("rewind", options, id=id).of(r.Receipt)

    def run(self, label: str | None = None) -> Run:
        """For `with`: records what any program changes in the block as one undoable operation."""
        return Run(lambda: self._call("begin_run", {}, label=label), self._handle)

    def log(self, **filter: Unpack[o.LogFilter]) -> builtins.list[r.Operation]:
        """The operations, newest first, refusals included."""
        return self._call("log", filter).of(list[r.Operation])

    def operation(self, id: str) -> r.Operation:
        """One operation, with its diff."""
        return self._call("operation", {}, id=id).of(r.Operation)

    def purge(self, path: StrPath | None = None) -> int:
        """Drops the history's old content of one path or of all, and gives the bytes freed."""
        return self._call("purge", {}, path=path).of(int)

    def resolve(self, path: StrPath) -> str:
        """A path as results give it: from the root, with links resolved."""
        return self._call("resolve", {}, path=path).of(str)

    def read(self, path: StrPath) -> bytes:
        """A file's bytes."""
        return self._call("read", {}, path=path).blob or b""

    def view(self, path: StrPath, **options: Unpack[o.ViewOptions]) -> r.View:
        """A text file, or some `lines` of it. They count from 1, and -1 is the last."""
        return self._call("view", options, path=path).of(r.View)

    def list(self, path: StrPath = "", **options: Unpack[o.ListOptions]) -> r.Listing:
        """The entries of a folder, or those that match a glob, less what is ignored."""
        return self._call("list", options, path=path).of(r.Listing)

    def search(self, pattern: str, **options: Unpack[o.SearchOptions]) -> r.Matches:
        """Finds lines in the text files that are not ignored."""
        return self._call("search", options, pattern=pattern).of(r.Matches)

    def diff(self, revision: str | None = None, **options: Unpack[o.DiffOptions]) -> r.Changes:
        """How the files differ from `HEAD`, another revision or a checkpoint."""
        return self._call("diff", options, revision=revision).of(r.Changes)

    def reserve(
        self, patterns: Sequence[str], **options: Unpack[o.ReserveOptions]
    ) -> builtins.list[r.Reservation]:
        """Keeps other agents off the paths that match these globs."""
        return self._call("reserve", options, patterns=patterns).of(list[r.Reservation])

    def conflicts(
        self, patterns: Sequence[str], **options: Unpack[o.ReserveOptions]
    ) -> builtins.list[r.Conflict]:
        """The reservations that would be in the way of `reserve`."""
        return self._call("conflicts", options, patterns=patterns).of(list[r.Conflict])

    def release(
        self, ids: Sequence[str] | None = None, *, agent: str | None = None
    ) -> builtins.list[r.Reservation]:
        """Gives up these reservations, or all that the agent holds."""
        return self._call("release", {}, ids=ids, agent=agent).of(list[r.Reservation])

    def checkout(
        self, revision: str | None = None, **options: Unpack[o.CheckoutOptions]
    ) -> r.CheckedOut:
        """Does what `git checkout` does, all or nothing and undoably."""
        return self._call("checkout", options, revision=revision).of(r.CheckedOut)

    def branches(self) -> builtins.list[r.Branch]:
        """The local branches."""
        return self._call("branches", {}).of(list[r.Branch])

    def create_branch(self, name: str, start: str | None = None) -> r.Branch:
        """Makes a branch at `start` or at `HEAD`, and does not switch to it."""
        return self._call("create_branch", {}, name=name, start=start).of(r.Branch)

    def status(self) -> r.Status:
        """How the work tree and the index differ from `HEAD`."""
        return self._call("status", {}).of(r.Status)

    def commit(self, message: str, paths: Sequence[StrPath]) -> r.Committed:
        """Commits these paths as the work tree has them. Other staged work stays staged."""
        return self._call("commit", {}, message=message, paths=paths).of(r.Committed)

    def commit_merge(
        self, message: str | None = None, paths: Sequence[StrPath] = ()
    ) -> r.Committed:
        """Concludes an unfinished merge, cherry-pick or revert, and takes in `paths` too."""
        return self._call("commit_merge", {}, message=message, paths=paths).of(r.Committed)

    def doctor(self) -> builtins.list[r.Finding]:
        """What works here, and how to mend what does not."""
        return self._call("doctor", {}).of(list[r.Finding])

    def _call(self, verb: str, options: Mapping[str, object], /, **arguments: object) -> Answer:
        arguments = {**options, **arguments, "engine": self._handle}
        return call(f"engine.{verb}", arguments, self._cancel, self._on_progress)

    def _with(self, **fields: object) -> Self:
        engine = copy.copy(self)
        vars(engine).update(fields)
        return engine
