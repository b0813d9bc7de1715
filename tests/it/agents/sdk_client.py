"""Calls every tool through the official MCP SDK, once to succeed and once to fail.

usage: sdk_client.py GIXEDIT HANDSHAKE, in a repository where a.py holds `x = 1`.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

Json = dict[str, Any]


class Tools:
    """Keeps track of which tools have yet to succeed and to fail."""

    def __init__(self, client: Client, schemas: dict[str, Json]) -> None:
        self.client = client
        self.schemas = schemas
        self.untried = {(name, fails) for name in schemas for fails in (False, True)}

    async def done(self, name: str, **arguments: Any) -> Json:
        Draft202012Validator(self.schemas[name]).validate(arguments)
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error and result.content, result
        assert isinstance(result.structured_content, dict), result
        self.untried.discard((name, False))
        return result.structured_content

    async def refused(self, name: str, why: str, **arguments: Any) -> None:
        result = await self.client.call_tool(name, arguments)
        [content] = result.content
        assert result.is_error and isinstance(content, TextContent), result
        assert json.loads(content.text)["data"]["reason"] == why, result
        self.untried.discard((name, True))


async def use_files(tools: Tools) -> None:
    assert (await tools.done("view", path="a.py", lines=[1, 1]))["text"] == "x = 1\n"
    await tools.refused("view", "no_file", path="b.py")
    edits = [{"op": "replace", "path": "a.py", "old": "x = 1", "new": "x = 2"}]
    await tools.done("edit", edits=edits, force=["exists"], check="reject")
    await tools.refused("edit", "no_match", edits=edits)
    await tools.done("apply_patch", input="--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 2\n+x = 3\n")
    await tools.refused("apply_patch", "malformed", input="only prose")
    await tools.done("safe_edit_file", path="a.py", search="3", replace="4", content=None)
    await tools.refused("safe_edit_file", "syntax", path="a.py", content="x = (")
    await tools.done("undo")
    await tools.refused("undo", "no_operation", id="0123456789abcdef")
    assert Path("a.py").read_text() == "x = 3\n"
    assert len((await tools.done("history", outcome="applied"))["operations"]) == 4
    await tools.refused("history", "malformed", since="soon")


async def use_queries(tools: Tools) -> None:
    assert (await tools.done("read", path="a.py"))["text"] == "  1: x = 3"
    await tools.refused("read", "out_of_range", path="a.py", lines=[5, 9])
    assert (await tools.done("search", pattern="x ="))["files"][0]["path"] == "a.py"
    await tools.refused("search", "malformed", pattern="(", regex=True)
    assert (await tools.done("list", path="*.py"))["entries"][0]["path"] == "a.py"
    await tools.refused("list", "outside_root", path="..")
    assert (await tools.done("diff"))["diff"].endswith("-x = 1\n+x = 3\n")
    await tools.refused("diff", "no_ref", revision="nowhere")


async def use_checkpoints(tools: Tools) -> None:
    checkpoint = await tools.done("checkpoint")
    await tools.refused("checkpoint", "malformed", verbose=True)
    Path("a.py").write_text("a mess")
    await tools.done("rewind", id=checkpoint["id"])
    await tools.refused("rewind", "no_operation", id="0123456789abcdef")
    assert Path("a.py").read_text() == "x = 3\n"


async def use_git(tools: Tools) -> None:
    await tools.done("git_new_branch", branch_name="work")
    await tools.refused("git_new_branch", "exists", branch_name="work")
    status = await tools.done("git_status")
    assert (status["branch"], status["is_clean"]) == ("work", False), status
    await tools.refused("git_status", "malformed", verbose=True)
    await tools.done("git_commit", message="Raise x", paths=["a.py"])
    await tools.refused("git_commit", "malformed", paths=["a.py"])
    await tools.done("git_checkout", branch_name="main")
    await tools.refused("git_checkout", "no_ref", branch_name="nowhere")
    assert Path("a.py").read_text() == "x = 1\n"


async def use_reservations(tools: Tools) -> None:
    held = await tools.done("reserve_files", patterns=["*.py"], reason="test", ttl_minutes=5)
    await tools.refused("reserve_files", "outside_root", patterns=["../*"], reason="test")
    assert (await tools.done("check_conflicts", patterns=["a.py"]))["clear"]
    await tools.refused("check_conflicts", "malformed", patterns="a.py")
    ids = [reservation["id"] for reservation in held["reservations"]]
    assert (await tools.done("release_files", reservation_ids=ids))["released"] == 1
    await tools.refused("release_files", "no_reservation", reservation_ids=ids)


async def main(gixedit: str, handshake: str) -> None:
    # No user's git settings may bear on the test.
    server = StdioServerParameters(command=gixedit, args=["mcp"], env={"HOME": str(Path.cwd())})
    async with Client(server, mode=handshake, read_timeout_seconds=120) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        for schema in schemas.values():
            Draft202012Validator.check_schema(schema)
        tools = Tools(client, schemas)
        await use_files(tools)
        await use_queries(tools)
        await use_checkpoints(tools)
        await use_git(tools)
        await use_reservations(tools)
    assert not tools.untried, tools.untried


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
