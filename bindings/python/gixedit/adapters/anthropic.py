"""For Anthropic's SDK: `client.beta.messages.tool_runner(tools=[TextEditor(engine)], ...)`."""

from collections.abc import Mapping
from typing import cast

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError
from anthropic.types.beta import BetaToolTextEditor20250728Param

from .. import AsyncEngine, Engine, Output

_TOOL: BetaToolTextEditor20250728Param = {
    "type": "text_editor_20250728",
    "name": "str_replace_based_edit_tool",
}


class TextEditor(BetaBuiltinFunctionTool):
    """The text editor tool that Claude was trained on. Use one for each conversation."""

    def __init__(self, engine: Engine) -> None:
        self._session = engine.session("text-editor")

    def to_dict(self) -> BetaToolTextEditor20250728Param:
        return _TOOL.copy()

    def call(self, input: object) -> str:
        return _text(self._session.call(self.name, cast(Mapping[str, object], input)))


class AsyncTextEditor(BetaAsyncBuiltinFunctionTool):
    """The same for `AsyncAnthropic`."""

    def __init__(self, engine: Engine) -> None:
        self._session = AsyncEngine(engine).session("text-editor")

    def to_dict(self) -> BetaToolTextEditor20250728Param:
        return _TOOL.copy()

    async def call(self, input: object) -> str:
        return _text(await self._session.call(self.name, cast(Mapping[str, object], input)))


def _text(output: Output) -> str:
    if output.error:
        raise ToolError(output.text)
    return output.text
