import { existsSync } from "node:fs";
import { join } from "node:path";

import type { Handle, RawAnswer } from "./bridge.js";
import { platform } from "./platform.js";

interface Job {
  cancel(): void;
  run(
    verb: string,
    json: string,
    blobs: Uint8Array[],
    handles: Handle[],
    onProgress?: (json: string) => void,
  ): Promise<RawAnswer>;
}

interface Addon {
  Job: new () => Job;
  command(args: string[]): number;
}

/** A build from source has the addon beside it, and a release has it in a package of its own. */
function load(): Addon {
  const name = platform();
  const beside = join(__dirname, "..", "..", `gixedit.${name}.node`);
  try {
    return require(existsSync(beside) ? beside : `gixedit-${name}`);
  } catch (cause) {
    const fix = "build it with `npm run build`, or use gixedit/wasm";
    throw new Error(`gixedit cannot load its addon for ${name}: ${fix}`, { cause });
  }
}

/** @internal */
export const addon = load();
