"""What the tests share."""

import contextlib
import fcntl
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

import gixedit

PROJECT = Path(__file__).parents[3]
REPLY = "a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n"


def replace(old: str, new: str, path: str = "a.py") -> dict[str, str]:
    return {"op": "replace", "path": path, "old": old, "new": new}


def git(root: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=root, text=True).strip()


@contextlib.contextmanager
def refused(reason: str) -> Iterator[pytest.ExceptionInfo[gixedit.ToolError]]:
    with pytest.raises(gixedit.ToolError) as caught:
        yield caught
    assert caught.value.reason == reason


@contextlib.contextmanager
def locked(root: Path) -> Iterator[None]:
    """Holds the work tree as another writer would, so that a call has to wait."""
    folder = os.open(root, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    try:
        yield
    finally:
        fcntl.flock(folder, fcntl.LOCK_UN)
        os.close(folder)
