"""Puts a built `gixedit` program in a wheel, in place of the one that starts through Python.

Usage: add_command.py WHEEL PROGRAM. It needs the package `wheel`.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def add_command(wheel: Path, program: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tool = [sys.executable, "-m", "wheel"]
        subprocess.run([*tool, "unpack", "--dest", scratch, wheel], check=True)
        (unpacked,) = Path(scratch).iterdir()
        (unpacked / f"{unpacked.name}.dist-info" / "entry_points.txt").unlink()
        scripts = unpacked / f"{unpacked.name}.data" / "scripts"
        scripts.mkdir(parents=True)
        shutil.copy(program, scripts)
        subprocess.run([*tool, "pack", "--dest-dir", wheel.parent, unpacked], check=True)


if __name__ == "__main__":
    add_command(*map(Path, sys.argv[1:]))
