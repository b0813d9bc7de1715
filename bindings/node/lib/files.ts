// Edits of files that the host holds itself, as in a sandbox. Nothing here touches a disk.
import { call } from "./bridge.js";
import { ToolError } from "./errors.js";
import type { Content, RequestOptions } from "./options.js";
import { Plan } from "./plan.js";
import { type Reply, withReply } from "./reply.js";
import type { Definition } from "./results.js";

/** One file's new text. The reply may call the file anything, but may edit no second one. */
export function applyText(before: string, reply: Reply, options?: RequestOptions): Promise<string>;
export function applyText(
  before: Uint8Array,
  reply: Reply,
  options?: RequestOptions,
): Promise<Uint8Array>;
export async function applyText(before: Content, reply: Reply, options?: RequestOptions) {
  const { blob } = await call("files.apply_text", { ...withReply(reply, options), before });
  const after = blob ?? new Uint8Array();
  if (typeof before !== "string") return after;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(after);
  } catch {
    throw ToolError.of("VALIDATION", "encoding", "the new text is not UTF-8; pass bytes");
  }
}

/**
 * Plans a reply on the files that `read` gives, or null for one that does not exist.
 *
 * `read` is asked once for each file that the reply names, and never for a path outside the root.
 */
export async function prepareFrom(
  read: (path: string) => Content | null | undefined | Promise<Content | null | undefined>,
  reply: Reply,
  options?: RequestOptions,
): Promise<Plan> {
  const request = await call<string[]>("files.needed", withReply(reply, options));
  const found = await Promise.all(request.value.map(async (path) => [path, await read(path)]));
  const files = Object.fromEntries(found.filter(([, content]) => content != null));
  const engine = (await call("open.memory", { files })).ref;
  const { signal, onProgress } = options ?? {};
  return new Plan(await call("engine.prepare", { engine, reply: request.ref, signal, onProgress }));
}

/** The definitions in `text`, whose language the name in `path` tells. */
export async function outline(path: string, text: string): Promise<Definition[]> {
  return (await call<Definition[]>("files.outline", { path, text })).value;
}
