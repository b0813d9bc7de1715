// A stand-in for a model's API on loopback, which streams the events that it is given.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {Record<string, any>} Json */

/** @param {Json[][]} turns */
export async function serve(turns) {
  /** @type {any[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    const events = turns[requests.push(await json(request)) - 1];
    response.writeHead(200, { "content-type": "text/event-stream", connection: "close" });
    response.end(events.map((it) => `event: ${it.type}\ndata: ${JSON.stringify(it)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { baseURL: `http://127.0.0.1:${port}/v1`, requests };
}

const pieces = (/** @type {string} */ text) => text.match(/[^]{1,4}/g) ?? [];
const usage = { input_tokens: 1, output_tokens: 1 };

/**
 * One turn of Anthropic's API: a call of a tool, or without `input` the last words.
 * @type {(input?: Json, turn?: number, name?: string) => Json[]}
 */
export function anthropicTurn(input, turn = 0, name = "str_replace_based_edit_tool") {
  const call = { type: "tool_use", id: `toolu_${turn}`, name, input: {} };
  const deltas = input
    ? pieces(JSON.stringify(input)).map((it) => ({ type: "input_json_delta", partial_json: it }))
    : [{ type: "text_delta", text: "Done." }];
  return [
    { type: "message_start", message: { id: `msg_${turn}`, role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: input ? call : { type: "text", text: "" } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: input ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

/**
 * One turn of OpenAI's API: a call of `apply_patch`, or without `operation` the end.
 * @type {(operation?: Json, turn?: number) => Json[]}
 */
export function openaiTurn(operation, turn = 0) {
  const completed = { type: "response.completed", response: { usage } };
  if (!operation) return [completed];
  const item = { type: "apply_patch_call", id: `item_${turn}`, call_id: `call_${turn}` };
  const at = { item_id: item.id, output_index: 0 };
  const begun = { ...item, status: "in_progress", operation: { ...operation, diff: "" } };
  return [
    { type: "response.output_item.added", ...at, item: begun },
    ...pieces(operation.diff).map((delta) => ({ type: "response.apply_patch_call_operation_diff.delta", ...at, delta })),
    { type: "response.apply_patch_call_operation_diff.done", ...at, diff: operation.diff },
    { type: "response.output_item.done", ...at, item: { ...item, status: "completed", operation } },
    completed,
  ];
}
