// Runs each SDK's own agent loop against a scripted model.
import assert from "node:assert/strict";
import { test } from "node:test";

import "./support.mjs";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { Agent, applyPatchTool, Runner } from "@openai/agents";
import { assistantMessage, ScriptedModel } from "@openai/agents/testing";
import { stepCountIs, streamText } from "ai";
import { Engine } from "gixedit";
import { applyPatch, textEditor } from "gixedit/ai";
import { editor } from "gixedit/openai-agents";

import { anthropicTurn, openaiTurn, serve } from "./scripted.mjs";

const SOURCE = "def run():\r\n    open(path)\r\n    wait(30)\r\n";
const EDITED = SOURCE.replace("30", "60");
const MISS = /** @type {const} */ ({ type: "update_file", path: "a.py", diff: "@@\n open(path)\n-wait(20)\n+wait(60)\n" });
const HIT = { ...MISS, diff: MISS.diff.replace("20", "30") };
const LOOP = { prompt: "Wait longer", stopWhen: stepCountIs(9), maxRetries: 0, telemetry: { isEnabled: false } };

/** An engine, and the diffs that its tool previews. */
async function start() {
  /** @type {string[]} */
  const diffs = [];
  /** @type {import("gixedit/ai").ToolOptions} */
  const options = { onPreview: ({ diff }) => diffs.push(diff) };
  return { engine: await Engine.inMemory({ "a.py": SOURCE, "old.py": "gone\n" }), diffs, options };
}

test("OpenAI Agents", async () => {
  const { engine } = await start();
  const operations = /** @type {const} */ ([
    MISS,
    { ...HIT, moveTo: "b.py" },
    { type: "create_file", path: "new.py", diff: "+y = 1\n" },
    { type: "delete_file", path: "old.py" },
  ]);
  const model = new ScriptedModel([
    ...operations.map((operation, n) => [
      /** @type {const} */ ({ type: "apply_patch_call", callId: `${n}`, status: "completed", operation }),
    ]),
    [assistantMessage("Done.")],
  ]);
  const agent = new Agent({ name: "coder", model, tools: [applyPatchTool({ editor: await editor(engine) })] });
  const { history } = await new Runner({ tracingDisabled: true }).run(agent, "Wait longer");
  const results = history.filter((item) => item.type === "apply_patch_call_output");
  assert.deepEqual(results.map((it) => it.status), ["failed", "completed", "completed", "completed"]);
  assert.match(`${results[0].output}`, /wait\(30\)/);
  assert.deepEqual((await engine.list()).entries.map((it) => it.path), ["b.py", "new.py"]);
  assert.equal((await engine.view("b.py")).text, EDITED);
});

test("the AI SDK's text editor", async () => {
  const { engine, diffs, options } = await start();
  const edit = (/** @type {number} */ n) =>
    ({ command: "str_replace", path: "a.py", old_str: `open(path)\nwait(${n})`, new_str: "open(path)\nwait(60)" });
  const calls = [{ command: "view", path: "a.py" }, edit(20), edit(30), undefined];
  const { baseURL, requests } = await serve(calls.map((input, turn) => anthropicTurn(input, turn)));
  const anthropic = createAnthropic({ baseURL, apiKey: "none" });
  const tools = { str_replace_based_edit_tool: anthropic.tools.textEditor_20250728(await textEditor(engine, options)) };
  assert.equal(await streamText({ model: anthropic("claude-sonnet-4-5"), tools, ...LOOP }).text, "Done.");
  const results = requests.slice(1).map((request) => request.messages.at(-1).content[0]);
  assert.deepEqual(results.map((it) => it.is_error), [undefined, true, undefined]);
  assert.match(results[1].content, /wait\(30\)/);
  assert.equal((await engine.view("a.py")).text, EDITED);
  assert.ok(diffs.length > 1 && diffs.at(-1)?.includes("+    wait(60)"), `${diffs}`);
});

test("the AI SDK's applyPatch", async () => {
  const { engine, diffs, options } = await start();
  const { baseURL, requests } = await serve([MISS, HIT, undefined].map(openaiTurn));
  const openai = createOpenAI({ baseURL, apiKey: "none" });
  const tools = { apply_patch: openai.tools.applyPatch(await applyPatch(engine, options)) };
  await streamText({ model: openai("gpt-5.1"), tools, ...LOOP }).steps;
  const results = requests.slice(1).map((request) => request.input.at(-1));
  assert.deepEqual(results.map((it) => it.status), ["failed", "completed"]);
  assert.match(results[0].output, /wait\(30\)/);
  assert.equal((await engine.view("a.py")).text, EDITED);
  assert.ok(diffs.length > 1 && diffs.at(-1)?.includes("+    wait(60)"), `${diffs}`);
});
