// Runs the JavaScript in the manual.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { mock, test } from "node:test";
import { promisify } from "node:util";

import { Engine } from "gixedit";

import { anthropicTurn, serve } from "./scripted.mjs";
import { PROJECT, replace, REPLY, repository } from "./support.mjs";

const AGENT = join(PROJECT, "bindings/node/examples/agent.mjs");
const agent = fs.readFileSync(AGENT, "utf8");

/** @param {string} page */
function blocks(page) {
  const found = fs.readFileSync(join(PROJECT, page), "utf8").matchAll(/^```[jt]s\n([^]*?)^```$/gm);
  return Array.from(found, ([, block]) => block);
}

for (const page of ["README.md", "bindings/node/README.md", "docs/node.md", "docs/adapters.md"]) {
  test(`the examples in ${page} run`, async () => {
    const log = mock.method(console, "log", () => {});
    const module = fs.readFileSync(new URL(import.meta.resolve("gixedit/gixedit.wasm")));
    assert.ok(blocks(page).length > 0);
    for (const block of blocks(page).filter((block) => block !== agent)) {
      process.chdir(repository());
      Object.assign(globalThis, { engine: await Engine.open("."), reply: REPLY, module });
      // A module from a URL can only import by URL.
      const code = block.replace(/ from "(.+)";/g, (_, name) => ` from "${import.meta.resolve(name)}";`);
      await import(`data:text/javascript,${encodeURIComponent(`${code}// ${page}`)}`);
      const applies = /engine\.apply(Plan)?\(/.test(block);
      assert.equal(fs.readFileSync("a.py", "utf8"), applies ? "x = 2\n" : "x = 1\n", block);
    }
    log.mock.restore();
  });
}

test("the agent edits a file", async () => {
  assert.ok(blocks("docs/node.md").includes(agent));
  const { baseURL } = await serve([anthropicTurn({ edits: [replace("1", "2")] }, 0, "edit"), anthropicTurn()]);
  const env = { ...process.env, ANTHROPIC_BASE_URL: baseURL, ANTHROPIC_API_KEY: "none" };
  const cwd = repository();
  const { stdout } = await promisify(execFile)(process.execPath, [AGENT, "claude-sonnet-4-5", "Go"], { cwd, env });
  assert.deepEqual([stdout, fs.readFileSync(join(cwd, "a.py"), "utf8")], ["Done.", "x = 2\n"]);
});
