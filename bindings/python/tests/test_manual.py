"""Runs the Python in the manual, and the README's MCP settings."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gixedit
from scripted import anthropic_api
from support import PROJECT, REPLY, replace

AGENT = PROJECT / "bindings/python/examples/agent.py"


def blocks(page: str, language: str = "python") -> list[str]:
    found = re.findall(
        rf"^```{language}\n(.*?)^```$", (PROJECT / page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert found
    return found


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/adapters.md"])
def test_the_examples_run(page: str, root: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(root)
    for block in set(blocks(page)) - {AGENT.read_text()}:
        (root / "a.py").write_text("x = 1\n")
        exec(block, {"gixedit": gixedit, "engine": gixedit.Engine(), "reply": REPLY})  # noqa: S102
        applies = re.search(r"\.apply(_plan)?\(", block)
        assert (root / "a.py").read_text() == ("x = 2\n" if applies else "x = 1\n"), block


def test_the_agent_edits_a_file(root: Path) -> None:
    assert AGENT.read_text() in blocks("docs/python.md")
    with anthropic_api(("read", {"path": "a.py"}), ("edit", {"edits": [replace("1", "2")]})) as api:
        env = os.environ | {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "none"}
        said = subprocess.check_output([sys.executable, AGENT, "scripted", "Go"], cwd=root, env=env)
    assert (said, (root / "a.py").read_text()) == (b"Done.\n", "x = 2\n")
    assert "1: x = 1" in api.results()[0]["content"]


def test_the_mcp_settings_start_a_server_that_edits(root: Path) -> None:
    settings = blocks("README.md", "json")[0].replace("/path/to/project", str(root))
    server = json.loads(settings)["mcpServers"]["gixedit"]
    call = {"name": "apply_patch", "arguments": {"input": REPLY}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    command = [sys.executable, "-m", server["command"], *server["args"]]
    assert "Edited a.py" in subprocess.check_output(command, input=message + "\n", text=True)
    assert (root / "a.py").read_text() == "x = 2\n"
