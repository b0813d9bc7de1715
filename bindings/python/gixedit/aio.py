"""The same calls for asyncio. Each runs on a worker thread, and cancelling its task stops it."""

import asyncio
import contextlib
import contextvars
import functools
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

from . import options as o
from ._bridge import cancels
from .engine import Engine
from .run import Run
from .session import Session

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Runs `work` on a thread. A cancellation stops its calls, and is raised once they have ended."""
    cancel, context = threading.Event(), contextvars.copy_context()
    context.run(cancels.set, (*cancels.get(), cancel))
    future = asyncio.get_running_loop().run_in_executor(None, context.run, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        cancel.set()
        # No file may change after the caller has been told of the cancellation.
        while not future.done():
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()  # Marks it as seen, or asyncio would log it.
        raise


def _awaitable(
    method: Callable[Concatenate[Any, P], T],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def run(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(lambda: method(self.sync, *args, **kwargs))

    return run


class AsyncSession:
    """A `Session` whose calls are awaited."""

    def __init__(self, session: Session) -> None:
        self.sync = session
        self.tools, self.instructions = session.tools, session.instructions

    call = _awaitable(Session.call)


class AsyncEngine:
    """An `Engine` whose calls are awaited: `AsyncEngine(Engine("."))`."""

    def __init__(self, engine: Engine) -> None:
        self.sync = engine

    async def at(self, address: str, **options: Unpack[o.TargetOptions]) -> "AsyncEngine":
        """As `Engine.at`."""
        return AsyncEngine(await in_thread(lambda: self.sync.at(address, **options)))

    async def at_operation(self, id: str, **options: Unpack[o.TargetOptions]) -> "AsyncEngine":
        """As `Engine.at_operation`."""
        return AsyncEngine(await in_thread(lambda: self.sync.at_operation(id, **options)))

    def session(
        self, toolset: o.Toolset = "agent", only: Sequence[str] | None = None
    ) -> AsyncSession:
        """As `Engine.session`."""
        return AsyncSession(self.sync.session(toolset, only))

    @contextlib.asynccontextmanager
    async def run(self, label: str | None = None) -> AsyncIterator[Run]:
        """As `Engine.run`, for `async with`."""
        run = await in_thread(self.sync.run(label).__enter__)
        try:
            yield run
        finally:
            await in_thread(run.__exit__)

    apply = _awaitable(Engine.apply)
    apply_and_commit = _awaitable(Engine.apply_and_commit)
    prepare = _awaitable(Engine.prepare)
    apply_plan = _awaitable(Engine.apply_plan)
    preview = _awaitable(Engine.preview)
    undo = _awaitable(Engine.undo)
    prepare_undo = _awaitable(Engine.prepare_undo)
    checkpoint = _awaitable(Engine.checkpoint)
    rewind = _awaitable(Engine.rewind)
    log = _awaitable(Engine.log)
    operation = _awaitable(Engine.operation)
    purge = _awaitable(Engine.purge)
    resolve = _awaitable(Engine.resolve)
    read = _awaitable(Engine.read)
    view = _awaitable(Engine.view)
    list = _awaitable(Engine.list)
    search = _awaitable(Engine.search)
    diff = _awaitable(Engine.diff)
    reserve = _awaitable(Engine.reserve)
    conflicts = _awaitable(Engine.conflicts)
    release = _awaitable(Engine.release)
    checkout = _awaitable(Engine.checkout)
    branches = _awaitable(Engine.branches)
    create_branch = _awaitable(Engine.create_branch)
    status = _awaitable(Engine.status)
    commit = _awaitable(Engine.commit)
    commit_merge = _awaitable(Engine.commit_merge)
    doctor = _awaitable(Engine.doctor)
