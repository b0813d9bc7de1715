"""Runs each SDK's own agent loop against a scripted model."""

import asyncio
from pathlib import Path
from typing import Any

import agents
import anthropic
import pytest
from agents.editor import ApplyPatchOperation
from agents.sandbox import Manifest
from agents.sandbox.errors import ApplyPatchDiffError
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
from agents.testing import ScriptedModel, assistant_message
from deepagents import create_deep_agent
from langchain_anthropic import ChatAnthropic
from openai.types.responses import ResponseApplyPatchToolCall

from gixedit import Engine
from gixedit.adapters.anthropic import AsyncTextEditor, TextEditor
from gixedit.adapters.deepagents import Backend
from gixedit.adapters.openai_agents import Editor, PatchFormat
from scripted import anthropic_api

SOURCE = "def run():\r\n    open(path)\r\n    wait(30)\r\n"
EDITED = SOURCE.replace("30", "60").encode()
MISS = "@@\n open(path)\n-wait(20)\n+wait(60)\n"
HIT = MISS.replace("20", "30")


def test_openai_agents() -> None:
    engine = Engine.in_memory({"a.py": SOURCE, "old.py": "gone\n"})
    operations = [
        {"type": "update_file", "path": "a.py", "diff": MISS},
        {"type": "update_file", "path": "a.py", "diff": HIT},
        {"type": "create_file", "path": "new.py", "diff": "+y = 1\n"},
        {"type": "delete_file", "path": "old.py"},
    ]
    call = {"type": "apply_patch_call", "status": "completed"}
    steps = [
        [
            ResponseApplyPatchToolCall.model_validate(
                {**call, "id": n, "call_id": n, "operation": it}
            )
        ]
        for n, it in zip("abcd", operations)
    ]
    model = ScriptedModel([*steps, [assistant_message("Done.")]])
    agent = agents.Agent("coder", model=model, tools=[agents.ApplyPatchTool(Editor(engine))])
    run = agents.Runner.run_sync(
        agent, "Wait longer", run_config=agents.RunConfig(tracing_disabled=True)
    )
    items: list[Any] = run.to_input_list()
    results = [it for it in items if it.get("type") == "apply_patch_call_output"]
    assert [it["status"] for it in results] == ["failed", "completed", "completed", "completed"]
    assert "wait(30)" in results[0]["output"]
    assert [it.path for it in engine.list().entries] == ["a.py", "new.py"]
    assert (engine.read("a.py"), engine.read("new.py")) == (EDITED, b"y = 1\n")

    move = ApplyPatchOperation("update_file", "new.py", "@@\n-y = 1\n+y = 2\n", move_to="b.py")
    asyncio.run(Editor(engine).update_file(move))
    assert engine.read("b.py") == b"y = 2\n"


def test_openai_sandbox(tmp_path: Path) -> None:
    async def main() -> None:
        (tmp_path / "a.py").write_bytes(SOURCE.encode())
        client = UnixLocalSandboxClient(inherit_host_environment=False)
        async with await client.create(manifest=Manifest(root=str(tmp_path))) as sandbox:

            async def apply(**operation: object) -> None:
                await sandbox.apply_patch(operation, patch_format=PatchFormat())

            with pytest.raises(ApplyPatchDiffError, match=r"wait\(30\)"):
                await apply(type="update_file", path="a.py", diff=MISS)
            await apply(type="update_file", path="a.py", diff=HIT)
            await apply(type="create_file", path="new.py", diff="+y = 1\n")
            assert (tmp_path / "a.py").read_bytes() == EDITED
            assert (tmp_path / "new.py").read_bytes() == b"y = 1\n"

    asyncio.run(main())


@pytest.mark.parametrize("is_async", [False, True])
def test_anthropic(is_async: bool) -> None:
    engine = Engine.in_memory({"a.py": SOURCE}, mount="/repo")
    edit = {"command": "str_replace", "path": "/repo/a.py", "new_str": "open(path)\nwait(60)"}
    calls = [
        {"command": "view", "path": "/repo/a.py"},
        {**edit, "old_str": "open(path)\nwait(20)"},
        {**edit, "old_str": "open(path)\nwait(30)"},
    ]
    ask: Any = {
        "model": "scripted",
        "max_tokens": 99,
        "messages": [{"role": "user", "content": "Go"}],
    }
    with anthropic_api(*(("str_replace_based_edit_tool", it) for it in calls)) as model:
        if is_async:
            messages = anthropic.AsyncAnthropic(base_url=model.url, api_key="none").beta.messages
            asyncio.run(messages.tool_runner(tools=[AsyncTextEditor(engine)], **ask).until_done())
        else:
            client = anthropic.Anthropic(base_url=model.url, api_key="none")
            client.beta.messages.tool_runner(tools=[TextEditor(engine)], **ask).until_done()
    assert model.requests[0]["tools"][0]["type"] == "text_editor_20250728"
    assert [it.get("is_error", False) for it in model.results()] == [False, True, False]
    assert all("wait(30)" in it["content"] for it in model.results()[:2])
    assert engine.read("a.py") == EDITED


def test_deepagents(tmp_path: Path) -> None:
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_bytes(SOURCE.encode())
    edit = {"file_path": "/src/a.py", "new_string": "open(path)\nwait(60)"}
    script: list[tuple[str, dict[str, Any], str]] = [
        ("ls", {"path": "/"}, "/src/"),
        ("glob", {"pattern": "*.py"}, "/src/a.py"),
        ("grep", {"pattern": "wait(", "glob": "*.py"}, "/src/a.py"),
        ("read_file", {"file_path": "/src/a.py", "offset": 2}, "wait(30)"),
        ("edit_file", {**edit, "old_string": "open(path)\nwait(20)"}, "wait(30)"),
        ("edit_file", {**edit, "old_string": "open(path)\nwait(30)"}, "replaced 1 "),
        ("write_file", {"file_path": "/b.txt", "content": "a a a\n"}, "/b.txt"),
        (
            "edit_file",
            {"file_path": "/b.txt", "old_string": "a", "new_string": "b", "replace_all": True},
            "replaced 3 ",
        ),
    ]
    with anthropic_api(*(step[:2] for step in script)) as model:
        settings = {"model": "scripted", "base_url": model.url, "api_key": "none"}
        backend = Backend(Engine(tmp_path, mount="/"))
        agent = create_deep_agent(ChatAnthropic.model_validate(settings), backend=backend)
        agent.invoke({"messages": [{"role": "user", "content": "Go"}]})
    for (name, _, wanted), result in zip(script, model.results(), strict=True):
        assert wanted in str(result["content"]), name
    assert (tmp_path / "src/a.py").read_bytes() == EDITED
    assert (tmp_path / "b.txt").read_text() == "b b b\n"


def test_the_corners_of_the_deepagents_backend() -> None:
    files = {"many": "a\n" * 1500, "d/e/f.py": "a\na\n", "d/g.md": "a\n", ".env": "a\n"}
    engine = Engine.in_memory(files, mount="/", deny=[".env"])
    backend = Backend(engine)
    assert backend.edit("/many", "a", "b", replace_all=True).occurrences == 1500
    assert [it["path"] for it in backend.glob("e/*.py", "/d").matches or []] == ["/d/e/f.py"]
    for found in (backend.grep("a", "/d", "*.py", max_count=1), backend.grep("a", max_count=1)):
        assert found.truncated and [it["path"] for it in found.matches or []] == ["/d/e/f.py"]
    assert backend.upload_files([("/i.png", b"\x89\0\r\n")])[0].error is None
    assert backend.read("/i.png").file_data == {"content": "iQANCg==", "encoding": "base64"}
    downloads = backend.download_files(["/i.png", "/missing", "/.env"])
    assert [it.content or it.error for it in downloads] == [
        b"\x89\0\r\n",
        "file_not_found",
        "permission_denied",
    ]
    assert backend.delete("/d").path == "/d" and backend.ls("/d").error
    assert backend.delete("/many").path == "/many" and backend.read("/many").error
    with pytest.raises(ValueError, match="mount"):
        Backend(Engine.in_memory())
