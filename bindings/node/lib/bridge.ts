// The one way into the library: a verb and its arguments, as JSON.
import { ToolError } from "./errors.js";
import type { CallOptions } from "./options.js";

/** An object of the library. */
export type Handle = object;

export interface RawCall {
  verb: string;
  json: string;
  blobs: Uint8Array[];
  handles: Handle[];
}

export interface RawAnswer {
  failed: boolean;
  json: string;
  blob?: Uint8Array;
  handle?: Handle;
}

export interface Answer<T> {
  value: T;
  blob: Uint8Array | null;
  ref: Ref;
}

/** Marks a handle among a call's arguments. */
export class Ref {
  constructor(readonly handle?: Handle) {}
}

type Runner = (call: RawCall, options: CallOptions) => Promise<RawAnswer>;

let run: Runner = async () => {
  throw ToolError.of("VALIDATION", "unsupported", "await init() before any other call");
};

export function useRunner(runner: Runner): void {
  run = runner;
}

export async function call<T = null>(verb: string, args: object): Promise<Answer<T>> {
  const { signal, onProgress, ...rest } = args as CallOptions;
  const raw: RawCall = { verb, json: "", blobs: [], handles: [] };
  raw.json = stringify(snakeCase(rest), (value) => {
    if (value instanceof Uint8Array) return { blob: raw.blobs.push(value) - 1 };
    if (value instanceof Ref && value.handle) return { handle: raw.handles.push(value.handle) - 1 };
    return value instanceof Date ? Math.max(value.getTime() / 1000, 0) : value;
  });
  const { failed, json, blob, handle } = await run(raw, { signal, onProgress });
  if (failed) throw new ToolError(JSON.parse(json));
  return { value: camelCase(JSON.parse(json)) as T, blob: blob ?? null, ref: new Ref(handle) };
}

/** Text and bytes as they are, and anything else as the JSON that a model would have sent. */
export function asText(value: unknown): string | Uint8Array {
  if (typeof value === "string" || value instanceof Uint8Array) return value;
  const hex = (bytes: Uint8Array) => Array.from(bytes, (it) => it.toString(16).padStart(2, "0"));
  return stringify(value ?? null, (it) => (it instanceof Uint8Array ? { hex: hex(it).join("") } : it));
}

/** Runs calls one after the other, for an object on which their order matters. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  add<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }
}

function stringify(root: unknown, convert: (value: unknown) => unknown): string {
  // A replacer would see a Buffer only after its `toJSON` had made a list of every byte.
  const walk = (given: unknown): unknown => {
    const value = convert(given);
    if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`${value}`);
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value) || value instanceof Set) return Array.from(value, walk);
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [key, walk(item)]));
  };
  try {
    return JSON.stringify(walk(root));
  } catch (error) {
    throw ToolError.of("VALIDATION", "malformed", `an argument cannot be sent: ${error}`);
  }
}

/** Renames options only. The keys below them are paths, except in `limits`. */
function snakeCase(options: object): object {
  const rename = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const entries = Object.entries(options).map(([key, value]) => {
    return [rename(key), key === "limits" && value ? snakeCase(value) : value];
  });
  return Object.fromEntries(entries);
}

/** These fields hold JSON for a model, whose spelling must stay. */
const VERBATIM = new Set(["edits", "input_schema", "structured"]);

function camelCase(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(camelCase);
  const result: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    const name = key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    if (key === "error") result[name] = item && new ToolError(item);
    else result[name] = VERBATIM.has(key) ? item : camelCase(item);
  }
  return result;
}
