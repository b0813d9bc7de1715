import dataclasses
import pickle
import subprocess
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pytest

import gixedit
from gixedit import Engine
from support import REPLY, git, refused, replace


@pytest.mark.parametrize(
    "reply",
    [REPLY, REPLY.encode(), replace("1", "2"), [replace("1", "2")], gixedit.parse(REPLY)],
    ids=["str", "bytes", "dict", "list", "request"],
)
def test_a_reply_in_any_form_is_applied_and_undone(root: Path, reply: gixedit.Reply) -> None:
    engine = Engine(root, agent="bot")
    receipt = engine.apply(reply, message="Raise it")
    assert (root / "a.py").read_text() == "x = 2\n"
    assert (receipt.files[0].change, receipt.matches[0].lines) == ("modified", (1, 1))
    [operation] = engine.log(agent="bot", since=datetime.now(UTC) - timedelta(hours=1))
    assert (operation.id, operation.message) == (receipt.id, "Raise it")
    assert engine.log(until=operation.time - timedelta(seconds=5)) == []
    assert engine.operation(operation.id).diff == receipt.diff
    assert "+x = 1" in engine.prepare_undo().diff
    assert engine.undo().undoes == receipt.id
    assert engine.read(Path("a.py")) == b"x = 1\n"
    assert engine.purge() > 0


def test_a_miss_carries_the_nearest_text_and_survives_pickling() -> None:
    engine = Engine.in_memory({"a.py": "open(path)\nwait(30)\nclose(path)\n"})
    with refused("no_match") as caught:
        engine.apply(replace("open(path)\nwait(20)\nclose(path)", "pass"))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert error.nearest and "wait(30)" in error.nearest.text
        assert error.path == "a.py" and str(error).startswith("[NOT_FOUND] a.py")


def test_the_policy_binds_every_request() -> None:
    files = {".env": "KEY=1\n", "a.py": "x = 1\n"}
    with refused("protected"):
        Engine.in_memory(files, deny=[".env"]).read(".env")
    with refused("read_only"):
        Engine.in_memory(files, read_only=True).apply(REPLY)
    with refused("denied"):
        Engine.in_memory(files, allow_force=False).apply(REPLY, force=True)
    with refused("too_large"):
        Engine.in_memory(files, limits={"request_bytes": 10}).apply(REPLY)
    assert (
        "KEY"
        not in Engine.in_memory(files, sensitive=[".env"]).apply(replace("1", "2", ".env")).diff
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda engine: engine.apply(None),
        lambda engine: engine.apply(object()),
        lambda engine: engine.apply("\ud800"),
        lambda engine: engine.apply(REPLY, dryrun=True),
        lambda engine: engine.apply(REPLY, check="loud"),
        lambda engine: engine.apply_plan("plan"),
        lambda engine: engine.preview(engine),
        lambda engine: engine.search("x", limit=-1),
        lambda engine: engine.reserve("a.py"),
        lambda engine: engine.reserve(["a.py"], ttl=float("inf")),
        lambda engine: engine.log(since=1e19),
        lambda engine: engine.at("branch:b", api="x"),
        lambda engine: engine.session("other"),
        lambda engine: engine.in_memory({"a": 1}),
        lambda engine: engine.in_memory(deny=".env"),
        lambda engine: engine.in_memory(lock_timeout=-1),
    ],
)
def test_a_bad_argument_is_malformed(call: Callable[[Any], object]) -> None:
    engine = Engine.in_memory({"a.py": "x = 1\n"})
    with refused("malformed"):
        call(engine)
    assert engine.read("a.py") == b"x = 1\n"


def test_a_plan_can_be_read_chosen_from_and_applied_once(root: Path) -> None:
    engine = Engine(root)
    edits = [replace("x = 1", "x = 2"), replace("y = 1", "y = é")]
    plan = engine.prepare(edits, buffers={"a.py": "x = 1\ny = 1\n"})
    assert plan.old_bytes("a.py") == b"x = 1\ny = 1\n" and len(plan.parts()) == 2
    last = plan.splices("a.py")[-1]
    assert last.start.line == 2 and last.new.endswith("é".encode())
    with refused("no_file"):
        plan.new_bytes("b.py")
    assert plan.with_bytes("a.py", b"\xff").new_bytes("a.py") == b"\xff"
    engine.apply_plan(plan.select([0]))
    assert (root / "a.py").read_text() == "x = 2\ny = 1\n"
    with refused("stale"):
        engine.apply_plan(plan)


def test_a_stream_is_previewed_and_finished() -> None:
    engine, stream = Engine.in_memory({"a.py": "x = 1\n"}), gixedit.Stream()
    stream.push("a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 'é".encode()[:-1])
    pending = stream.partial().pending
    assert pending and (pending.path, pending.new) == ("a.py", b"x = '")
    assert "+x = '" in engine.preview(stream).diff
    stream.push("é'\n>>>>>>> REPLACE\n".encode()[1:])
    engine.apply(stream.finish())
    assert engine.view("a.py").text == "x = 'é'\n"
    with refused("no_match"):
        engine.preview(stream, buffers={"a.py": "other\n"})
    assert "SEARCH" in gixedit.instructions()


def test_queries(root: Path) -> None:
    engine = Engine(root)
    engine.apply({"op": "create", "path": "src/b.py", "content": "def f():\n    return X\n"})
    assert engine.view("src/b.py", lines=(-1, -1)).text == "    return X\n"
    assert [it.path for it in engine.list(depth=1).entries] == ["a.py", "src"]
    [found] = engine.search("x", ignore_case=True, paths=[root / "src"]).files
    assert found.lines[0].ranges == [(11, 12)]
    assert [(it.path, it.added) for it in engine.diff(stat=True).files] == [("src/b.py", 2)]
    assert engine.resolve("src/../a.py") == "a.py"
    assert [it.name for it in gixedit.outline("b.py", engine.view("src/b.py").text)] == ["f"]


def test_git(root: Path) -> None:
    engine = Engine(root)
    assert engine.checkout(new_branch="fix").branch == "fix"
    engine.apply(REPLY)
    assert [(it.path, it.worktree_status) for it in engine.status().files] == [("a.py", "M")]
    assert engine.commit("Raise it", ["a.py"]).commit == git(root, "rev-parse", "HEAD")
    receipt = engine.apply_and_commit(replace("2", "3"), message="Again")
    assert receipt.commit == engine.create_branch("kept").commit
    assert [it.name for it in engine.branches() if it.is_current] == ["fix"]
    assert {it.name: it.ok for it in engine.doctor()}["repository"]


def test_hooks_run_only_if_the_host_asks(root: Path) -> None:
    hook = root / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho not today; exit 1\n")
    hook.chmod(0o755)
    with pytest.raises(gixedit.ToolError, match="pre-commit"):
        Engine(root, hooks=True).apply_and_commit(REPLY)
    assert Engine(root).apply_and_commit(REPLY).commit == git(root, "rev-parse", "HEAD")


def test_a_merge_is_concluded(root: Path) -> None:
    engine = Engine(root)
    engine.at("branch:topic").apply(REPLY)
    engine.apply_and_commit(replace("1", "3"))
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "merge", "topic")
    status = engine.status()
    assert (status.unfinished, status.files[0].conflicts) == ("merge", [(1, 5)])
    engine.apply({"op": "resolve", "path": "a.py", "take": "theirs"})
    engine.commit_merge()
    assert git(root, "rev-parse", "HEAD^2") == git(root, "rev-parse", "topic")


def test_a_branch_is_edited_without_a_checkout(root: Path) -> None:
    engine = Engine(root)
    receipt = engine.at("branch:topic", start_at="main").apply(REPLY)
    assert (git(root, "show", "topic:a.py"), engine.read("a.py")) == ("x = 2", b"x = 1\n")
    assert receipt.id
    engine.at_operation(receipt.id).undo(receipt.id)
    assert git(root, "show", "topic:a.py") == "x = 1"


def test_checkpoints(root: Path) -> None:
    engine = Engine(root, agent="bot")
    start = engine.checkpoint("start")
    edit = engine.apply(REPLY)
    with pytest.raises(ZeroDivisionError), engine.run("generate") as run:
        (root / "b.py").write_text("y = 1\n")
        raise ZeroDivisionError
    assert [(it.path, it.change) for it in run.receipt.files] == [("b.py", "created")]
    assert engine.diff(start.id, to=run.checkpoint.id).diff == edit.diff
    assert engine.undo(since=start.id, dry_run=True).also_undoes == [edit.id]
    engine.rewind(start.id, paths=["b.py"])
    assert [it.path for it in engine.list().entries] == ["a.py"]
    (root / "a.py").write_text("x = 3\n")
    with refused("undo_conflict"):
        engine.undo(edit.id)
    engine.undo(edit.id, force=True)
    assert engine.read("a.py") == b"x = 1\n"


def test_reservations(root: Path) -> None:
    ann, bob = Engine(root, agent="ann"), Engine(root, agent="bob")
    [held] = ann.reserve(["*.py"], ttl=timedelta(minutes=2), reason="mine")
    assert held.expires_at - held.created_at == timedelta(minutes=2)
    assert [it.reservation_id for it in bob.conflicts(["a.py"])] == [held.id]
    with refused("reserved"):
        bob.apply(REPLY)
    assert ann.release() == [held]
    assert bob.apply(REPLY).id


def test_a_session_answers_failures_too() -> None:
    session = Engine.in_memory({"a.py": "x = 1\n"}).session(only=["read", "edit"])
    assert [(it.name, it.effect) for it in session.tools] == [
        ("read", "reads"),
        ("edit", "overwrites"),
    ]
    assert session.call("read", '{"path": "a.py"}').text.endswith("1: x = 1")
    assert session.call("edit", {"edits": [replace("1", "2")]}).error is None
    for name, arguments, reason in [("undo", "{}", "denied"), ("read", "{", "malformed")]:
        error = session.call(name, arguments).error
        assert error and error.reason == reason


def test_apply_text() -> None:
    assert gixedit.apply_text("\ufeffx = 1\r\n", REPLY) == "\ufeffx = 2\r\n"
    assert gixedit.apply_text(b"x = 1\n# \xe9\n", REPLY) == b"x = 2\n# \xe9\n"
    assert gixedit.apply_text("x = 1\n", REPLY.removeprefix("a.py\n")) == "x = 2\n"
    assert gixedit.apply_text("x = 1\n", replace("1", "2", "/repo/a.py")) == "x = 2\n"
    assert gixedit.apply_text("", {"op": "create", "path": "n", "content": "new"}) == "new"
    renamed = [{"op": "move", "path": "a.py", "to": "b.py"}, replace("1", "2", "b.py")]
    assert gixedit.apply_text("x = 1\n", renamed) == "x = 2\n"
    for reply in ([replace("1", "2"), replace("1", "2", "b")], {"op": "delete", "path": "a.py"}):
        with refused("unsupported"):
            gixedit.apply_text("x = 1\n", reply)
    with refused("malformed"):
        gixedit.apply_text("x = 1\n# \ud800\n", REPLY)
    assert gixedit.apply_text("\ufeffx = 1\r\n", replace("1", "1")) == "\ufeffx = 1\r\n"
    undone = [{"op": "create", "path": "n", "content": "new"}, {"op": "delete", "path": "n"}]
    assert gixedit.apply_text("", undone) == ""
    # So long a text is edited on another thread.
    filler = "# é\n" * 100_000
    assert gixedit.apply_text("x = 1\n" + filler, REPLY) == "x = 2\n" + filler


def test_a_sandbox_is_asked_only_for_the_named_files() -> None:
    files, asked = {"a.py": "x = 1\n", "taken.py": "y\n"}, []

    def read(path: str) -> str | None:
        asked.append(path)
        return files.get(path)

    plan = gixedit.prepare_from(
        read, [replace("1", "2"), {"op": "move", "path": "a.py", "to": "b"}]
    )
    assert (plan.files[0].from_, plan.new_bytes("b")) == ("a.py", b"x = 2\n")
    with refused("outside_root"):
        gixedit.prepare_from(read, replace("1", "2", "../a.py"))
    assert asked == ["a.py", "b"]
    with refused("exists"):
        gixedit.prepare_from(read, {"op": "move", "path": "a.py", "to": "taken.py"})


def test_a_result_has_every_field_of_the_json(root: Path) -> None:
    """The decoder skips unknown fields, so only this notices one that the library has gained."""
    engine = Engine(root, agent="bot")
    calls: list[tuple[str, dict[str, Any], Any]] = [
        ("apply_and_commit", {"reply": REPLY, "message": "m"}, gixedit.Receipt),
        ("undo", {}, gixedit.Receipt),
        ("checkpoint", {}, gixedit.Checkpoint),
        ("view", {"path": "a.py"}, gixedit.View),
        ("list", {}, gixedit.Listing),
        ("search", {"pattern": "x"}, gixedit.Matches),
        ("diff", {}, gixedit.Changes),
        ("status", {}, gixedit.Status),
        ("checkout", {"new_branch": "b"}, gixedit.CheckedOut),
        ("branches", {}, list[gixedit.Branch]),
        ("reserve", {"patterns": ["a"]}, list[gixedit.Reservation]),
        ("log", {}, list[gixedit.Operation]),
        ("doctor", {}, list[gixedit.Finding]),
    ]

    def missing(typed: Any, raw: Any) -> list[str]:
        if isinstance(typed, list):
            return [key for pair in zip(typed, raw) for key in missing(*pair)]
        if not dataclasses.is_dataclass(typed):
            return []
        fields = {name.rstrip("_"): value for name, value in vars(typed).items()}
        inner = [key for name in raw if name in fields for key in missing(fields[name], raw[name])]
        return [*inner, *(name for name in raw if name not in fields)]

    for verb, arguments, kind in calls:
        answer = engine._call(verb, arguments)
        assert missing(answer.of(kind), answer.json) == [], verb
