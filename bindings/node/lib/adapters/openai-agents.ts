/** For the OpenAI Agents SDK: `applyPatchTool({ editor: await editor(engine) })`. */

import type { Engine } from "../engine.js";

/** One operation of OpenAI's `apply_patch` tool. */
export interface PatchOperation {
  type: "create_file" | "update_file" | "delete_file";
  path: string;
  diff?: string;
  moveTo?: string;
}

export interface PatchResult {
  status: "completed" | "failed";
  output: string;
}

type Apply = (operation: PatchOperation) => Promise<PatchResult>;

/** The SDK's `Editor`. A refusal reaches the model as a failed call that says how to succeed. */
export async function editor(
  engine: Pick<Engine, "session">,
): Promise<Record<"createFile" | "updateFile" | "deleteFile", Apply>> {
  const session = await engine.session("apply-patch");
  const apply: Apply = async ({ type, path, diff, moveTo }) => {
    const input = JSON.stringify({ type, path, diff, moveTo });
    const { text, error } = await session.call("apply_patch", { input });
    return { status: error ? "failed" : "completed", output: text };
  };
  return { createFile: apply, updateFile: apply, deleteFile: apply };
}
