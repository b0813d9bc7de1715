// Runs each toolset through the official MCP client for TypeScript.
//
// usage: node sdk_client.mjs GIXEDIT SDK_FOLDER, in an empty folder.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const [command, sdk] = process.argv.slice(2);
const require = createRequire(`${sdk}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const editor = "str_replace_based_edit_tool";
const canonical = { edits: [{ op: "replace", path: "a.py", old: "x = 1", new: "x = 2" }] };
const patch = "*** Begin Patch\n*** Update File: /repo/a.py\n-x = 1\n+x = 2\n*** End Patch";
const sets = {
  full: { edit: ["edit", canonical], read: ["view", { path: "large" }] },
  agent: { edit: ["edit", canonical], read: ["read", { path: "large" }] },
  "text-editor": {
    edit: [editor, { command: "str_replace", path: "/repo/a.py", old_str: "x = 1", new_str: "x = 2" }],
    read: [editor, { command: "view", path: "/repo/large" }],
  },
  "read-edit-write": {
    edit: ["Edit", { file_path: "/repo/a.py", old_string: "x = 1", new_string: "x = 2" }],
    read: ["Read", { file_path: "/repo/large" }],
  },
  "apply-patch": { edit: ["apply_patch", { input: patch }] },
};

// Sent whole, this makes the client drop the connection.
writeFileSync("large", "a line of a large file\n".repeat(300_000));

for (const [toolset, { edit, read }] of Object.entries(sets)) {
  writeFileSync("a.py", "x = 1\n");
  const client = new Client({ name: "test", version: "1" });
  const args = ["mcp", "--toolset", toolset, "--mount", "/repo"];
  await client.connect(new StdioClientTransport({ command, args }));
  const call = ([name, values]) => client.callTool({ name, arguments: values });

  assert((await client.listTools()).tools.some((tool) => tool.name === edit[0]));
  if (read) {
    const page = await call(read);
    assert.match(page.content[0].text, /1.+a line of a large file/);
    assert.equal(page.structuredContent === undefined, toolset !== "full");
  }
  assert.equal((await call(edit)).isError, false);
  assert.equal(readFileSync("a.py", "utf8"), "x = 2\n");
  assert.equal((await call(edit)).isError, true);
  await client.close();
}
