/** For the Vercel AI SDK: the options of its providers' editing tools. */

import type { Engine } from "../engine.js";
import type { Preview } from "../results.js";
import type { PatchOperation, PatchResult } from "./openai-agents.js";

interface Call {
  toolCallId: string;
  abortSignal?: AbortSignal;
}

export interface ToolOptions {
  /** Told what a call would change, each time that grows while the model is writing it. */
  onPreview?: (preview: Preview, toolCallId: string) => void;
}

export interface ToolHandlers<Input, Result> {
  execute(input: Input, call: Call): Promise<Result>;
  onInputDelta?(call: Call & { inputTextDelta: string }): Promise<void>;
  onInputAvailable?(call: Call): void;
}

/** For `anthropic.tools.textEditor_20250728(await textEditor(engine))`. */
export async function textEditor(
  engine: Engine,
  options?: ToolOptions,
): Promise<ToolHandlers<object, string>> {
  const session = await engine.session("text-editor");
  return {
    ...previews(engine, options),
    async execute(input, { abortSignal: signal }) {
      const { text, error } = await session.call("str_replace_based_edit_tool", input, { signal });
      // The SDK sends what is thrown to the model, marked as an error.
      if (error) throw new Error(text, { cause: error });
      return text;
    },
  };
}

/** For `openai.tools.applyPatch(await applyPatch(engine))`. */
export async function applyPatch(
  engine: Engine,
  options?: ToolOptions,
): Promise<ToolHandlers<{ operation: PatchOperation }, PatchResult>> {
  const session = await engine.session("apply-patch");
  return {
    ...previews(engine, options),
    async execute({ operation }, { abortSignal: signal }) {
      const input = JSON.stringify(operation);
      const { text, error } = await session.call("apply_patch", { input }, { signal });
      return { status: error ? "failed" : "completed", output: text };
    },
  };
}

function previews(engine: Engine, { onPreview }: ToolOptions = {}) {
  if (!onPreview) return {};
  const calls = new Map<string, { stream: ReturnType<Engine["stream"]>; diff: string }>();
  return {
    async onInputDelta({ toolCallId, inputTextDelta }: Call & { inputTextDelta: string }) {
      const call = calls.get(toolCallId) ?? { stream: engine.stream(), diff: "" };
      calls.set(toolCallId, call);
      call.stream.push(inputTextDelta);
      // A call that only views, or that will be refused, has no preview. `execute` answers it.
      const preview = await engine.preview(call.stream).catch(() => undefined);
      if (!preview || preview.diff === call.diff) return;
      call.diff = preview.diff;
      onPreview(preview, toolCallId);
    },
    onInputAvailable: ({ toolCallId }: Call) => void calls.delete(toolCallId),
  };
}
