// What the tests share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

Object.assign(process.env, {
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
});

export const PROJECT = join(import.meta.dirname, "../../..");
export const REPLY = "a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n";

const scratch = fs.mkdtempSync(join(tmpdir(), "gixedit-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

export const folder = () => fs.mkdtempSync(join(scratch, "test-"));

/** @type {(old: string, text: string, path?: string) => object} */
export const replace = (old, text, path = "a.py") => ({ op: "replace", path, old, new: text });

/** @type {(cwd: string, ...args: string[]) => string} */
export const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" }).trim();

/** @type {(call: Promise<unknown>, reason: string) => Promise<void>} */
export const refused = (call, reason) => assert.rejects(call, { name: "ToolError", reason });

/** A repository with one commit, of `a.py`. */
export function repository() {
  const root = folder();
  fs.writeFileSync(join(root, "a.py"), "x = 1\n");
  git(root, "init", "-qb", "main");
  git(root, "config", "user.name", "Test");
  git(root, "config", "user.email", "test@example.invalid");
  git(root, "add", ".");
  git(root, "commit", "-qm", "Start");
  return root;
}

/** The wasm build, ready for use. */
export async function loadWasm() {
  const wasm = await import("gixedit/wasm");
  await wasm.init(fs.readFileSync(new URL(import.meta.resolve("gixedit/gixedit.wasm"))));
  return wasm;
}
