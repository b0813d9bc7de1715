// Runs the cases in corpus/cases that apply an edit. corpus/README.md gives their form.
import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { test } from "node:test";
import { parseArgs } from "node:util";

import { Engine } from "gixedit";

import { folder, loadWasm, PROJECT } from "./support.mjs";

/** @typedef {Record<string, any>} Json */
/** @typedef {Pick<Engine, "apply" | "undo" | "view" | "log" | "reserve" | "release">} Calls */
/**
 * Where a case runs. `snapshot` gives each file in the form of `shown`.
 * @typedef {object} Place
 * @property {(policy: Json) => Promise<Calls>} open
 * @property {(files: Json) => void} put
 * @property {() => Promise<Json>} snapshot
 */

const text = /** @type {const} */ ({ type: "string" });
const flag = /** @type {const} */ ({ type: "boolean" });
const list = /** @type {const} */ ({ type: "string", multiple: true });
const FLAGS = {
  agent: text, format: text, path: text, check: text, lines: text, search: text, "ttl-minutes": text,
  force: flag, "dry-run": flag, all: flag, shared: flag, deny: list, sensitive: list,
};

/** @type {(step: Json) => string[]} */
const argsOf = (step) => step.args ?? ["apply"];

/** @type {Json[]} */
const cases = fs
  .readdirSync(join(PROJECT, "corpus/cases"))
  .flatMap((name) => fs.readFileSync(join(PROJECT, "corpus/cases", name), "utf8").trim().split("\n"))
  .map((line) => JSON.parse(line))
  .filter((it) => it.steps.flatMap(argsOf).some(RegExp.prototype.test, /^(apply|replace)$/));

/** @param {any} spec */
function content(spec) {
  if (typeof spec.hex === "string") return Buffer.from(spec.hex, "hex");
  const value = typeof spec.text === "string" ? spec.text : spec;
  return Buffer.from(typeof value === "string" ? value : JSON.stringify(value));
}

/** @type {(spec: any) => string} */
const linkOf = (spec) => (typeof spec === "object" ? spec.link : undefined);

/** @type {(spec: any) => string} */
const shown = (spec) => linkOf(spec) ?? `${spec.mode ?? 644} ${content(spec).toString("latin1")}`;

/** @type {(got: any, wanted: any) => boolean} */
function contains(got, wanted) {
  if (typeof wanted !== "object" || wanted === null || !got) return got === wanted;
  if (Array.isArray(wanted) && got.length !== wanted.length) return false;
  const field = (/** @type {string} */ key) =>
    key in got ? got[key] : got[key.replace(/_(.)/g, (_, letter) => letter.toUpperCase())];
  return Object.entries(wanted).every(([key, item]) => contains(field(key), item));
}

/**
 * Makes the call that a step's command line stands for.
 * @type {(place: Place, step: Json, ids: Json) => Promise<Json>}
 */
async function run(place, step, ids) {
  /** @type {Json} */
  const { values, positionals } = parseArgs({ args: argsOf(step), options: FLAGS, allowPositionals: true });
  const { agent, deny, sensitive, format, path, check, force, search } = values;
  const engine = await place.open({ agent, deny, sensitive });
  const options = { format, path, check, force, dryRun: values["dry-run"] };
  const [verb, ...words] = positionals.map((/** @type {string} */ word) => ids[word] ?? word);
  const [first, last] = (values.lines ?? ":").split(":").map(Number);
  const holding = { exclusive: !values.shared, ttl: 60 * (values["ttl-minutes"] ?? 15) };
  /** @type {Json} */
  const calls = {
    apply: () => engine.apply(content(step.stdin ?? ""), options),
    replace: () => engine.apply({ op: verb, path: words[0], old: words[1], new: words[2] }, options),
    undo: () => engine.undo(words[0]),
    view: () => engine.view(words[0], { lines: [first || 1, last || -1] }),
    log: async () => ({ operations: await engine.log({ agent, path, search }) }),
    reserve: async () => ({ reservations: await engine.reserve(words, holding) }),
    release: async () => ({ released: await engine.release(values.all ? null : words) }),
  };
  return calls[verb]();
}

/** @type {(place: Place, it: Json) => Promise<void>} */
async function check(place, { files, steps, after }) {
  /** @type {Json} */
  const ids = {};
  for (const [number, step] of steps.entries()) {
    if (step.put) {
      place.put(step.put);
      continue;
    }
    const before = await place.snapshot();
    let result, told;
    const outcome = await run(place, step, ids).catch((error) => error);
    if (outcome instanceof Error) {
      if (outcome.name !== "ToolError") throw outcome;
      told = result = JSON.parse(JSON.stringify(outcome));
      assert.notEqual(result.type, "INTERNAL", result.message);
      assert.deepEqual(await place.snapshot(), before);
      if (step.may_refuse && !step.error) return;
      assert.ok([step.error].flat().includes(result.data.reason), result.message);
    } else {
      [result, told] = [outcome, outcome.warnings ?? []];
      assert.equal(step.error, undefined);
      assert.ok(told.length > 0 || !step.warns);
    }
    assert.ok(JSON.stringify(told).includes(step.says ?? ""));
    assert.ok(!step.never_says || !JSON.stringify(told).includes(step.never_says));
    assert.ok(contains(result, step.reply ?? {}), JSON.stringify(result));
    ids[`{id${number}}`] = result.id;
  }
  const wanted = Object.entries({ ...files, ...after }).filter(([, spec]) => spec !== null);
  assert.deepEqual(await place.snapshot(), Object.fromEntries(wanted.map(([path, spec]) => [path, shown(spec)])));
}

/** @type {(files: Json) => Promise<Place>} */
async function onDisk(files) {
  const root = join(folder(), "root");
  /** @type {(top: string) => [string, string][]} */
  const below = (top) =>
    fs.readdirSync(top, { withFileTypes: true }).flatMap((entry) => {
      const path = join(top, entry.name);
      if (entry.isDirectory()) return entry.name === ".gixedit" ? [] : below(path);
      if (entry.isSymbolicLink()) return [[relative(root, path), fs.readlinkSync(path)]];
      const mode = (fs.statSync(path).mode & 0o7777).toString(8);
      return [[relative(root, path), `${mode} ${fs.readFileSync(path, "latin1")}`]];
    });
  /** @type {Place["put"]} */
  const put = (files) => {
    for (const [name, spec] of Object.entries(files)) {
      const path = join(root, name);
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.rmSync(path, { force: true });
      if (linkOf(spec)) fs.symlinkSync(linkOf(spec), path);
      else fs.writeFileSync(path, content(spec));
      if (!linkOf(spec)) fs.chmodSync(path, spec.mode ?? "644");
    }
  };
  fs.mkdirSync(root);
  put(files);
  const snapshot = async () => Object.fromEntries(below(dirname(root)));
  return { open: (policy) => Engine.open(root, policy), put, snapshot };
}

/** @type {(chosen: Json[], start: (files: Json) => Promise<Place>) => Promise<void>} */
async function checkAll(chosen, start) {
  /** @type {string[]} */
  const faults = [];
  for (const it of chosen) {
    await check(await start(it.files ?? {}), it).catch((error) => faults.push(`${it.name}: ${error}`));
  }
  assert.deepEqual(faults, []);
  assert.ok(chosen.length > 1000);
}

test(`${cases.length} cases pass through the addon`, () => checkAll(cases, onDisk));

/** Memory has no other writer, no links or modes to start with, and one policy. @param {Json} it */
function fitsMemory({ files = {}, after = {}, steps }) {
  const isPlain = (/** @type {[string, any]} */ [path, spec]) =>
    !/^\.\.\/|(^|\/)\.git(edit)?(\/|$)/.test(path) && !(spec && (linkOf(spec) || spec.mode));
  const isOwn = (/** @type {Json} */ step) => !step.put && !argsOf(step)[0].startsWith("--");
  return [files, after].flatMap(Object.entries).every(isPlain) && steps.every(isOwn);
}

// These two need a root with a name, and a file system's limit on names.
const NEED_A_DISK = ["out-and-back-in", "name-too-long"];
const inMemory = cases.filter((it) => fitsMemory(it) && !NEED_A_DISK.includes(it.name));

test(`${inMemory.length} cases pass through wasm`, async () => {
  const wasm = await loadWasm();
  await checkAll(inMemory, async (files) => {
    const contents = new Map(Object.entries(files).map(([path, spec]) => [path, content(spec)]));
    const engine = await wasm.Engine.inMemory(contents);
    async function snapshot() {
      const { entries } = await engine.list("", { includeIgnored: true });
      const read = async (/** @type {string} */ path) => Buffer.from(await engine.read(path));
      const paths = entries.filter((it) => it.kind === "file").map((it) => it.path);
      const shown = paths.map(async (path) => [path, `644 ${(await read(path)).toString("latin1")}`]);
      return Object.fromEntries(await Promise.all(shown));
    }
    return { open: async () => engine, put: () => assert.fail("no other writer"), snapshot };
  });
});
