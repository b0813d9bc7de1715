// What needs no disk, on both the addon and the wasm module.
import assert from "node:assert/strict";
import { describe, test } from "node:test";

import * as addon from "gixedit";

import { loadWasm, refused, replace, REPLY } from "./support.mjs";

const wasm = /** @type {typeof addon} */ (/** @type {unknown} */ (await loadWasm()));
const decode = (/** @type {Uint8Array | null} */ bytes) => bytes && new TextDecoder().decode(bytes);

for (const [name, gixedit] of Object.entries({ addon, wasm })) {
  const { Engine, Stream, ToolError } = gixedit;
  const start = (policy = {}) => Engine.inMemory({ "a.py": "x = 1\n" }, policy);

  describe(name, () => {
    test("a reply in any form is applied and undone", async () => {
      const edit = replace("1", "2");
      for (const reply of [REPLY, Buffer.from(REPLY), edit, [edit], await gixedit.parse(REPLY)]) {
        const engine = await start({ agent: "bot" });
        const receipt = await engine.apply(reply, { message: "Raise it" });
        assert.equal(decode(await engine.read("a.py")), "x = 2\n");
        const [operation] = await engine.log({ since: new Date(Date.now() - 3600e3) });
        assert.deepEqual([operation.id, operation.agent], [receipt.id, "bot"]);
        assert.deepEqual(await engine.log({ until: new Date(0) }), []);
        assert.equal((await engine.operation(operation.id)).diff, receipt.diff);
        assert.match((await engine.prepareUndo()).diff, /\+x = 1/);
        assert.equal((await engine.undo()).undoes, receipt.id);
        assert.ok((await engine.purge()) > 0);
      }
    });

    test("a miss carries the nearest text", async () => {
      const engine = await Engine.inMemory({ "a.py": "open(path)\nwait(30)\nclose(path)\n" });
      const miss = engine.apply(replace("open(path)\nwait(20)\nclose(path)", "pass"));
      await assert.rejects(miss, (error) => error instanceof ToolError && /30/.test(`${error.nearest?.text}`));
    });

    test("the policy and the options reach the library", async () => {
      await refused((await start({ deny: ["*.py"] })).read("a.py"), "protected");
      await refused((await start({ readOnly: true })).apply(REPLY), "read_only");
      await refused((await start({ limits: { requestBytes: 9 } })).apply(REPLY), "too_large");
      await refused((await start()).apply(replace("1", "("), { check: "reject" }), "syntax");
      await refused((await start()).apply(REPLY, { signal: AbortSignal.abort() }), "cancelled");
      const engine = await Engine.inMemory({ "myFile.py": "x = 1\n" });
      const options = /** @type {const} */ ({ base: { "myFile.py": "1234567" }, onStale: "refuse" });
      await refused(engine.apply(replace("1", "2", "myFile.py"), options), "stale");
    });

    test("a bad argument is malformed", async () => {
      /** @type {any} */
      const engine = await start();
      const cycle = { edits: [{}] };
      cycle.edits.push(cycle);
      for (const reply of [undefined, 1n, "\ud800", cycle]) await refused(engine.apply(reply), "malformed");
      await refused(engine.apply(REPLY, { dryrun: true }), "malformed");
      await refused(engine.applyPlan(undefined), "malformed");
      await refused(engine.preview("stream"), "malformed");
      await refused(engine.search("x", { limit: NaN }), "malformed");
      await refused(new Stream({ format: /** @type {any} */ ("other") }).finish(), "malformed");
    });

    test("a plan can be read, chosen from and applied once", async () => {
      const engine = await start();
      const edits = [replace("x = 1", "x = 2"), replace("y = 1", "y = 2")];
      const plan = await engine.prepare(edits, { buffers: { "a.py": "x = 1\ny = 1\n" } });
      assert.equal(decode(await plan.oldBytes("a.py")), "x = 1\ny = 1\n");
      assert.equal((await plan.parts()).length, 2);
      assert.ok((await plan.splices("a.py"))[1].start.utf16Column > 0);
      assert.equal(decode(await (await plan.withBytes("a.py", "z")).newBytes("a.py")), "z");
      await engine.applyPlan(await plan.select([0]));
      assert.equal((await engine.view("a.py")).text, "x = 2\ny = 1\n");
      await refused(engine.applyPlan(plan), "stale");
    });

    test("a stream may be cut inside a character", async () => {
      const [engine, stream] = [await start(), new Stream()];
      const reply = REPLY.replace("2", "'😀'");
      const cut = reply.indexOf("😀") + 1;
      reply.slice(0, cut).split("").forEach((unit) => stream.push(unit));
      const { pending } = await stream.partial();
      assert.deepEqual(pending, { path: "a.py", old: "x = 1\n", new: "x = '", oldComplete: true });
      assert.match((await engine.preview(stream)).diff, /\+x = '/);
      stream.push(reply.slice(cut));
      await engine.apply(await stream.finish());
      assert.equal((await engine.view("a.py")).text, "x = '😀'\n");
      assert.match(await gixedit.instructions(), /SEARCH/);
    });

    test("queries", async () => {
      const engine = await Engine.inMemory({ "src/b.py": "def f():\n    return X\n" });
      assert.equal((await engine.view("src/b.py", { lines: [-1, -1] })).totalLines, 2);
      assert.deepEqual((await engine.list("", { depth: 1 })).entries, [{ path: "src", kind: "folder" }]);
      assert.equal((await engine.search("x", { ignoreCase: true })).files[0].lines[0].isMatch, true);
      assert.equal(await engine.resolve("./src/b.py"), "src/b.py");
      assert.equal((await gixedit.outline("b.py", "def f(): ...\n"))[0].name, "f");
    });

    test("checkpoints", async () => {
      const engine = await start();
      const { id } = await engine.checkpoint("start");
      const first = await engine.apply(REPLY);
      const middle = await engine.checkpoint();
      await engine.apply(replace("2", "3"));
      assert.equal((await engine.diff(id, { to: middle.id })).diff, first.diff);
      assert.deepEqual((await engine.undo(null, { since: id, dryRun: true })).alsoUndoes, [first.id]);
      await engine.rewind(middle.id);
      assert.equal((await engine.view("a.py")).text, "x = 2\n");
    });

    test("reservations", async () => {
      const engine = await start();
      const [held] = await engine.reserve(["*.py"], { agent: "ann", ttl: 120 });
      assert.equal(Date.parse(held.expiresAt) - Date.parse(held.createdAt), 120e3);
      assert.equal((await engine.conflicts(["a.py"], { agent: "bob" }))[0].reservationId, held.id);
      await refused(engine.apply(REPLY, { agent: "bob" }), "reserved");
      assert.deepEqual(await engine.release(null, { agent: "ann" }), [held]);
    });

    test("a session runs its calls in order, and answers failures too", async () => {
      const session = await (await start()).session("text-editor");
      const [{ name, inputSchema }] = session.tools;
      assert.match(JSON.stringify(inputSchema), /"old_str"/);
      const step = (/** @type {number} */ n) =>
        session.call(name, { command: "str_replace", path: "a.py", old_str: `${n}`, new_str: `${n + 1}` });
      const outputs = await Promise.all([1, 2, 3, 4, 5, 1].map(step));
      assert.deepEqual(outputs.map((it) => it.error?.reason), [...Array(5), "no_match"]);
    });

    test("files that the host holds", async () => {
      assert.equal(await gixedit.applyText("\ufeffx = 1\r\n", REPLY), "\ufeffx = 2\r\n");
      const after = await gixedit.applyText(Buffer.from("x = 1\n# é\n", "latin1"), REPLY);
      assert.equal(Buffer.from(after).toString("latin1"), "x = 2\n# é\n");
      const read = async (/** @type {string} */ path) => (path === "a.py" ? "x = 1\n" : null);
      assert.equal(decode(await (await gixedit.prepareFrom(read, REPLY)).newBytes("a.py")), "x = 2\n");
      await refused(gixedit.prepareFrom(read, replace("1", "2", "b.py")), "no_file");
    });
  });
}

test("wasm refuses what needs a disk", async () => {
  await refused(wasm.Engine.open("."), "unsupported");
  await refused((await wasm.Engine.inMemory()).status(), "unsupported");
});
