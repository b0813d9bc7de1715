"""Does a whole task with the `agent` set alone, and has the makers' SDKs check each set's schemas.

usage: sdk_task.py GIXEDIT, in the repository that clients.rs sets up.
"""

import asyncio
import copy
import re
import sys
from pathlib import Path
from typing import Any

from agents.strict_schema import ensure_strict_json_schema
from google.genai.types import Schema
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters
from mcp.types import TextContent


def connect(gixedit: str, toolset: str) -> Client:
    arguments = ["mcp", "--toolset", toolset]
    server = StdioServerParameters(command=gixedit, args=arguments, env={"HOME": str(Path.cwd())})
    return Client(server, read_timeout_seconds=120)


async def check_schemas(client: Client) -> None:
    for tool in (await client.list_tools()).tools:
        Draft202012Validator.check_schema(tool.input_schema)
        ensure_strict_json_schema(copy.deepcopy(tool.input_schema), _reject_open_objects=True)
        Schema.model_validate(tool.input_schema)


async def rename_and_move(client: Client) -> None:
    schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    async def call(name: str, **arguments: Any) -> str:
        Draft202012Validator(schemas[name]).validate(arguments)
        result = await client.call_tool(name, arguments)
        [content] = result.content
        assert not result.is_error and result.structured_content is None, result
        assert isinstance(content, TextContent)
        return content.text

    assert await call("list", path="shop") == "shop/cart.py\nshop/money.py\nshop/report.py"
    sites = (await call("search", pattern="total", word=True)).splitlines()
    assert [site.split(":")[0] for site in sites] == ["shop/cart.py"] + ["shop/report.py"] * 2
    rename = {"op": "replace_in_files", "glob": "*.py", "old": "total", "new": "sum_of"}
    await call("edit", edits=[rename | {"word": True}])

    outline = await call("read", path="shop/cart.py", outline=True)
    found = re.search(r"^(\d+)-(\d+) function sum_of$", outline, re.MULTILINE)
    assert found, outline
    end = len((await call("read", path="shop/money.py")).splitlines())
    place = {"start": int(found[1]) - 2, "end": int(found[2]), "before": end + 1}
    move = {"op": "move_lines", "path": "shop/cart.py", "to": "shop/money.py"} | place
    fix = {"op": "replace", "path": "shop/report.py", "old": "shop.cart", "new": "shop.money"}
    assert "  4: def sum_of(items):" in await call("edit", edits=[move, fix])

    diff = await call("diff")
    assert "-def total(items):" in diff and "+from shop.money import sum_of" in diff, diff
    await call("git_commit", message="Move the sum to money", paths=["."])
    assert await call("diff") == "No changes."


async def main(gixedit: str) -> None:
    for toolset in ["agent", "text-editor", "read-edit-write", "apply-patch"]:
        async with connect(gixedit, toolset) as client:
            await check_schemas(client)
    async with connect(gixedit, "agent") as client:
        await rename_and_move(client)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
