"""For the OpenAI Agents SDK: `ApplyPatchTool(editor=Editor(engine))`."""

import json

from agents.apply_diff import ApplyDiffMode
from agents.editor import ApplyPatchOperation, ApplyPatchResult

from .. import AsyncEngine, Engine, ToolError, apply_text


class Editor:
    """An `ApplyPatchEditor`. A refusal reaches the model as a failed call, with how to succeed."""

    def __init__(self, engine: Engine) -> None:
        self._session = AsyncEngine(engine).session("apply-patch")

    async def _apply(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        fields = {name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")}
        patch = json.dumps({name: value for name, value in fields.items() if value is not None})
        output = await self._session.call("apply_patch", {"input": patch})
        return ApplyPatchResult("failed" if output.error else "completed", output.text)

    create_file = update_file = delete_file = _apply


class PatchFormat:
    """For a sandbox: `await sandbox.apply_patch(operations, patch_format=PatchFormat())`."""

    @staticmethod
    def apply_diff(input: str, diff: str, mode: ApplyDiffMode = "default") -> str:
        kind = "create_file" if mode == "create" else "update_file"
        try:
            return apply_text(input, {"type": kind, "path": "file", "diff": diff})
        except ToolError as error:
            # The sandbox takes only a ValueError for a diff that does not apply.
            nearest = f"\nThe file has:\n{error.nearest.text}" if error.nearest else ""
            raise ValueError(error.message + nearest) from error
