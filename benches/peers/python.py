"""Prints the rows that set the Python package against mpatch. `run-peers` runs it."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mpatch

import gixedit

ROUNDS = 301
# A real file of about 49 KB, with a number in the middle that each edit raises.
LINES = Path(statistics.__file__).read_text().splitlines(keepends=True)
ABOVE, BELOW = LINES[: len(LINES) // 2], LINES[len(LINES) // 2 :]

Side = Callable[[int], float]


def text(count: int) -> str:
    return "".join([*ABOVE, f"counter = {count}\n", *BELOW])


def diff(count: int) -> str:
    above, below = ("".join(" " + line for line in lines) for lines in (ABOVE[-3:], BELOW[:3]))
    header = f"--- a/f.py\n+++ b/f.py\n@@ -{len(ABOVE) - 2},7 +{len(ABOVE) - 2},7 @@\n"
    return f"{header}{above}-counter = {count}\n+counter = {count + 1}\n{below}"


def in_memory(apply: Callable[[str, str], str]) -> Side:
    def turn(count: int) -> float:
        before, patch, start = text(count), diff(count), time.perf_counter()
        after, elapsed = apply(before, patch), time.perf_counter() - start
        assert after == text(count + 1)
        return elapsed

    return turn


def on_disk(folder: Path, apply: Callable[[str], object]) -> Side:
    (folder / "f.py").write_text(text(0))

    def turn(count: int) -> float:
        patch, start = diff(count), time.perf_counter()
        apply(patch)
        elapsed = time.perf_counter() - start
        assert (folder / "f.py").read_text() == text(count + 1)
        return elapsed

    return turn


def compare(work: str, goal: float, ours: Side, theirs: Side) -> None:
    turns = [(ours(count), theirs(count)) for count in range(ROUNDS)]
    own, other = (statistics.median(times) for times in zip(*turns, strict=True))
    missed = "" if other / own >= goal else ", **missed**"
    cells = f"{own * 1e6:.0f}µs | {other * 1e6:.0f}µs | {other / own:.2f} times as fast"
    print(f"| {work} | {cells} | at least {goal}{missed} |")


def main(ours: Path, theirs: Path) -> None:
    subprocess.run(["git", "init", "-q", ours], check=True)
    by_mpatch = on_disk(theirs, lambda patch: mpatch.apply_directory(patch, theirs))
    by_gixedit = on_disk(ours, gixedit.Engine(ours).apply)
    compare("Python, a real file on disk: mpatch, which keeps no journal", 1, by_gixedit, by_mpatch)
    by_mpatch = in_memory(lambda before, patch: mpatch.patch_content(patch, before))
    compare("Python, `apply_text`: mpatch in memory", 5, in_memory(gixedit.apply_text), by_mpatch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        main(Path(first), Path(second))
