// Git, the event loop, and the command.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { Engine, ToolError } from "gixedit";

import { git, refused, replace, REPLY, repository } from "./support.mjs";

const require = createRequire(import.meta.url);
const manifest = require("gixedit/package.json");
const COMMAND = join(import.meta.dirname, "..", manifest.bin.gixedit);

test("require gives the same classes as import", () => {
  assert.equal(require("gixedit").ToolError, ToolError);
});

test("git", async () => {
  const root = repository();
  const engine = await Engine.open(root);
  assert.equal((await engine.checkout(null, { newBranch: "fix" })).branch, "fix");
  const receipt = await engine.apply(REPLY);
  assert.equal((await engine.diff()).diff, receipt.diff);
  assert.equal((await engine.status()).files[0].worktreeStatus, "M");
  assert.equal((await engine.commit("Raise it", ["a.py"])).commit, git(root, "rev-parse", "HEAD"));
  const { commit } = await engine.applyAndCommit(replace("2", "3"), { message: "Again" });
  assert.equal((await engine.createBranch("kept")).commit, commit);
  assert.equal((await engine.branches()).find((it) => it.isCurrent)?.name, "fix");
  assert.ok((await engine.doctor()).find((it) => it.name === "repository")?.ok);
});

test("hooks run only if the host asks", async () => {
  const root = repository();
  await fs.writeFile(join(root, ".git/hooks/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  await assert.rejects((await Engine.open(root, { hooks: true })).applyAndCommit(REPLY), /pre-commit/);
  assert.ok((await (await Engine.open(root)).applyAndCommit(REPLY)).commit);
});

test("a merge is concluded", async () => {
  const root = repository();
  const engine = await Engine.open(root);
  await (await engine.at("branch:topic")).apply(REPLY);
  await engine.applyAndCommit(replace("1", "3"));
  assert.throws(() => git(root, "merge", "topic"));
  assert.equal((await engine.status()).unfinished, "merge");
  await engine.apply({ op: "resolve", path: "a.py", take: "theirs" });
  await engine.commitMerge();
  assert.equal(git(root, "rev-parse", "HEAD^2"), git(root, "rev-parse", "topic"));
});

test("a run records what another program changes, even if it fails", async () => {
  const root = repository();
  const engine = await Engine.open(root);
  const write = (/** @type {string} */ text) => fs.writeFile(join(root, "a.py"), text);
  const { id, diff } = await engine.run("generate", () => write("x = 2\n"));
  assert.match(diff, /\+x = 2/);
  await assert.rejects(engine.run(null, () => write("x = 3\n").then(() => assert.fail("mine"))), /mine/);
  assert.match((await engine.undo(null, { dryRun: true })).diff, /-x = 3\n\+x = 2/);
  await engine.undo(id, { force: true });
  assert.equal((await engine.view("a.py")).text, "x = 1\n");
});

test("a branch is edited without a checkout", async () => {
  const root = repository();
  const engine = await Engine.open(root);
  const { id } = await (await engine.at("branch:topic", { startAt: "main" })).apply(REPLY);
  assert.equal(git(root, "show", "topic:a.py"), "x = 2");
  await (await engine.atOperation(`${id}`)).undo(id);
  assert.equal(git(root, "show", "topic:a.py"), "x = 1");
});

test("calls that wait block neither the event loop nor its pool, and can be aborted", async () => {
  const root = repository();
  const writer = spawn("flock", [root, "sh", "-c", "echo; cat"]);
  await once(writer.stdout, "data");
  const engine = await Engine.open(root, { lockTimeout: 3600 });
  const abort = new AbortController();
  const calls = Array.from({ length: 8 }, () => engine.apply(REPLY, { signal: abort.signal }));
  assert.equal(await fs.readFile(join(root, "a.py"), "utf8"), "x = 1\n");
  abort.abort();
  await Promise.all(calls.map((call) => refused(call, "cancelled")));
  writer.stdin.end();
  assert.ok((await engine.apply(REPLY)).id);
});

test("progress is reported before the answer", async () => {
  const engine = await Engine.open(repository());
  const stages = new Set();
  await engine.apply(REPLY, { onProgress: ({ stage }) => stages.add(stage) });
  assert.deepEqual([...stages], ["planning", "writing"]);
  await assert.rejects(engine.undo(null, { onProgress: () => assert.fail("mine") }), /mine/);
});

test("a worker thread can use the addon", async () => {
  const code = `const { parentPort, workerData: [entry, reply] } = require("node:worker_threads");
    require(entry).applyText("x = 1\\n", reply).then((text) => parentPort.postMessage(text));`;
  const worker = new Worker(code, { eval: true, workerData: [require.resolve("gixedit"), REPLY] });
  assert.deepEqual(await once(worker, "message"), ["x = 2\n"]);
});

test("the command", async () => {
  const root = repository();
  const run = (/** @type {string[]} */ ...args) =>
    spawnSync(process.execPath, [COMMAND, ...args], { cwd: root, input: REPLY, encoding: "utf8" });
  assert.equal(run("--version").stdout, `gixedit ${manifest.version}\n`);
  assert.match(run("apply").stdout, /\+x = 2/);
  assert.deepEqual([run("view", "missing").status, run("nonsense").status], [3, 2]);
});
