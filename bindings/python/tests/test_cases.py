"""Runs the cases in `corpus/cases` that apply an edit. `corpus/README.md` gives their form."""

import argparse
import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import pytest

import gixedit
from support import PROJECT

FLAGS = argparse.ArgumentParser()
FLAGS.add_argument("words", nargs="*")
for flag in ("agent", "format", "path", "check", "ttl-minutes", "lines", "search"):
    FLAGS.add_argument(f"--{flag}")
for flag in ("force", "dry-run", "all", "shared"):
    FLAGS.add_argument(f"--{flag}", action="store_true", default=None)
for flag in ("deny", "sensitive"):
    FLAGS.add_argument(f"--{flag}", action="append")


def flags_of(step: dict[str, Any]) -> argparse.Namespace:
    return FLAGS.parse_intermixed_args(step.get("args", ["apply"]))


def applies_an_edit(case: dict[str, Any]) -> bool:
    return any({"apply", "replace"} & set(step.get("args", ["apply"])) for step in case["steps"])


CASES = [
    pytest.param(case, id=f"{file.stem}/{case['name']}")
    for file in sorted((PROJECT / "corpus/cases").iterdir())
    for case in map(json.loads, file.read_bytes().splitlines())
    if applies_an_edit(case)
]


def content(spec: Any) -> bytes:
    if isinstance(spec, dict) and "hex" in spec:
        return bytes.fromhex(spec["hex"])
    text = spec["text"] if isinstance(spec, dict) and isinstance(spec.get("text"), str) else spec
    return (text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)).encode()


def node(spec: Any) -> str | tuple[int, bytes]:
    """A link's target, or a file's mode and bytes."""
    fields = spec if isinstance(spec, dict) else {}
    return fields.get("link") or (int(fields.get("mode", "644"), 8), content(spec))


def put(root: Path, files: dict[str, Any]) -> None:
    for name, spec in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        match node(spec):
            case str(target):
                path.symlink_to(target)
            case (mode, data):
                path.write_bytes(data)
                path.chmod(mode)


def snapshot(root: Path) -> dict[str, str | tuple[int, bytes]]:
    paths = (it for it in root.parent.rglob("*") if ".gixedit" not in it.parts)
    return {
        os.path.relpath(it, root): os.readlink(it)
        if it.is_symlink()
        else (it.stat().st_mode & 0o7777, it.read_bytes())
        for it in paths
        if it.is_symlink() or it.is_file()
    }


def as_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {name.rstrip("_"): as_json(field) for name, field in vars(value).items()}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


def contains(got: Any, wanted: Any) -> bool:
    if isinstance(got, dict) and isinstance(wanted, dict):
        return all(key in got and contains(got[key], item) for key, item in wanted.items())
    if isinstance(got, list) and isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(contains, got, wanted))
    return bool(got == wanted)


def run(root: Path, step: dict[str, Any], ids: dict[str, str]) -> Any:
    """Makes the call that a step's command line stands for."""
    flags = flags_of(step)
    engine = gixedit.Engine(root, agent=flags.agent, deny=flags.deny, sensitive=flags.sensitive)
    options = {it: getattr(flags, it) for it in ("format", "path", "check", "force", "dry_run")}
    match [ids.get(word, word) for word in flags.words]:
        case ["apply"]:
            return engine.apply(content(step.get("stdin", "")), **options)
        case ["replace", path, old, new]:
            return engine.apply({"op": "replace", "path": path, "old": old, "new": new}, **options)
        case ["undo", *id]:
            return engine.undo(*id)
        case ["view", path]:
            first, _, last = (flags.lines or ":").partition(":")
            return engine.view(path, lines=(int(first or 1), int(last or -1)))
        case ["log"]:
            found = engine.log(agent=flags.agent, path=flags.path, search=flags.search)
            return {"operations": as_json(found)}
        case ["reserve", *patterns]:
            ttl = 60 * float(flags.ttl_minutes or 15)
            held = engine.reserve(patterns, exclusive=not flags.shared, ttl=ttl)
            return {"reservations": as_json(held)}
        case ["release"] if flags.all:
            return {"released": as_json(engine.release())}
    raise AssertionError(f"no call stands for {step['args']}")


@pytest.mark.parametrize("case", CASES)
def test_case(case: dict[str, Any], tmp_path: Path) -> None:
    root = tmp_path / "root"
    root.mkdir()
    put(root, case.get("files", {}))
    ids: dict[str, str] = {}
    for number, step in enumerate(case["steps"]):
        if "put" in step:
            put(root, step["put"])
            continue
        before, wanted = snapshot(root), step.get("error")
        try:
            result = as_json(run(root, step, ids))
        except gixedit.ToolError as error:
            assert error.type != "INTERNAL" and snapshot(root) == before
            if step.get("may_refuse") and not wanted:
                return
            assert error.reason in (wanted if isinstance(wanted, list) else [wanted]), error
            told = result = error.to_dict()
        else:
            assert not wanted, result
            told = result.get("warnings", [])
            assert told or not step.get("warns")
        words = json.dumps(told, ensure_ascii=False, separators=(",", ":"))
        assert step.get("says", "") in words
        assert "never_says" not in step or step["never_says"] not in words
        assert contains(result, step.get("reply", {})), result
        ids[f"{{id{number}}}"] = result.get("id") or ""
    after = case.get("files", {}) | case.get("after", {})
    assert snapshot(root) == {path: node(it) for path, it in after.items() if it is not None}
