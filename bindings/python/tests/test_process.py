"""Threads, asyncio, signals, forks and the command."""

import asyncio
import inspect
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gixedit
from gixedit import AsyncEngine, Engine
from support import REPLY, locked, refused

APPEND = {"op": "append", "path": "a.py", "new": "more"}
COMMAND = [sys.executable, "-m", "gixedit"]


def test_a_waiting_call_lets_other_threads_run(root: Path) -> None:
    with ThreadPoolExecutor() as pool:
        with locked(root):
            waiting = pool.submit(Engine(root).apply, REPLY)
            time.sleep(0.1)
            assert not waiting.done()
        assert waiting.result().id


def test_an_event_cancels_a_call(root: Path) -> None:
    cancel = threading.Event()
    threading.Timer(0.1, cancel.set).start()
    with locked(root), refused("cancelled"):
        Engine(root).with_cancel(cancel).apply(REPLY)


def test_progress_is_reported_on_the_calling_thread(root: Path) -> None:
    seen: set[tuple[str, int]] = set()
    Engine(root).with_progress(lambda at: seen.add((at.stage, threading.get_ident()))).apply(REPLY)
    assert seen == {("planning", threading.get_ident()), ("writing", threading.get_ident())}
    with pytest.raises(ZeroDivisionError):
        Engine(root).with_progress(lambda at: 1 / 0).apply(APPEND)


def test_cancelling_a_task_stops_its_call(root: Path) -> None:
    async def main() -> None:
        engine = AsyncEngine(Engine(root, lock_timeout=3600))
        session = engine.session("apply-patch")
        for call in (engine.apply(REPLY), session.call("apply_patch", {"input": REPLY})):
            with locked(root), pytest.raises(TimeoutError):
                await asyncio.wait_for(call, 0.1)
        assert await engine.read("a.py") == b"x = 1\n"
        await asyncio.gather(*(engine.apply(APPEND) for _ in range(8)))
        assert (await (await engine.at("branch:topic")).view("a.py")).text == "x = 1\n"

    asyncio.run(main())
    assert (root / "a.py").read_text() == "x = 1\n" + 8 * "more\n"


def test_a_cancelled_run_is_still_recorded(root: Path) -> None:
    async def main() -> None:
        async with asyncio.timeout(None) as limit, AsyncEngine(Engine(root)).run():
            (root / "a.py").write_text("x = 2\n")
            limit.reschedule(0)
            await asyncio.sleep(3600)

    with pytest.raises(TimeoutError):
        asyncio.run(main())
    assert "+x = 1" in Engine(root).undo().diff


def test_every_call_has_an_async_form() -> None:
    calls = {name for name, _ in inspect.getmembers(Engine) if not name.startswith("_")}
    assert calls - set(dir(AsyncEngine)) == {"in_memory", "with_cancel", "with_progress"}


def test_ctrl_c_stops_a_call(root: Path) -> None:
    engine = Engine(root, lock_timeout=3600)
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with locked(root), pytest.raises(KeyboardInterrupt):
        engine.apply(REPLY)
    signal.signal(signal.SIGINT, before)
    assert engine.apply(APPEND).id and engine.read("a.py") == b"x = 1\nmore\n"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("on_disk", [True, False])
def test_an_engine_works_in_a_child_forked_while_it_is_busy(root: Path, on_disk: bool) -> None:
    engine = Engine(root) if on_disk else Engine.in_memory({"a.py": "x = 1\n"})
    stop = threading.Event()

    def keep_busy() -> int:
        count = 0
        while not stop.is_set():
            count += bool(engine.apply(APPEND).id)
        return count

    with ThreadPoolExecutor() as pool:
        busy, statuses = pool.submit(keep_busy), []
        for _ in range(10):
            time.sleep(0.01)
            if (child := os.fork()) == 0:
                signal.alarm(30)
                try:
                    os._exit(0 if engine.apply(APPEND).id else 1)
                finally:
                    os._exit(2)
            statuses.append(os.waitpid(child, 0)[1])
        stop.set()
    assert statuses == [0] * 10
    appended = busy.result() + 10 * on_disk
    assert engine.read("a.py").count(b"more") == len({it.id for it in engine.log()}) == appended


def test_the_command(root: Path) -> None:
    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        command = [*COMMAND, "-C", str(root), *arguments]
        return subprocess.run(command, input=REPLY, capture_output=True, text=True, check=False)

    assert run("--version").stdout == f"gixedit {gixedit.__version__}\n"
    assert "+x = 2" in run("apply").stdout
    assert (run("view", "missing").returncode, run("nonsense").returncode) == (3, 2)


def test_ctrl_c_ends_the_mcp_server(root: Path) -> None:
    pipe, before = subprocess.PIPE, signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, "-C", root, "mcp"], stdin=pipe, stdout=pipe) as server:
        signal.signal(signal.SIGINT, before)
        assert server.stdin and server.stdout
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert b'"id":1' in server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == -signal.SIGINT
